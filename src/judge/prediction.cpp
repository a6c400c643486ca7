#include "judge/prediction.hpp"

#include <algorithm>
#include <utility>

#include "judge/quiet_series.hpp"
#include "judge/suite.hpp"

namespace hiwater {
namespace {

using stats::Row;

// In a short series, a residual must also exceed this (about 20%) to be an outlier.
constexpr double gross_outlier = 0.2;

/// Removes and returns up to two trailing outliers. They may begin a new segment, and so must not
/// count as noise.
std::vector<double> drop_trailing_outliers(Row& residuals, double outlier_limit) {
  std::vector<double> dropped;
  for (std::size_t left = residuals.size(); left > 0; --left) {
    double& residual = residuals[left - 1];
    if (!stats::is_present(residual)) continue;
    if (std::abs(residual) <= outlier_limit || dropped.size() + 1 == stats::min_segment_points)
      break;
    dropped.insert(dropped.begin(), std::exchange(residual, stats::absent));
  }
  return dropped;
}

/// Removes pairs of consecutive, similar outliers: those are a regression that was fixed, not
/// noise.
void drop_excursions(Row& residuals, double outlier_limit) {
  for (std::size_t at = 1; at < residuals.size(); ++at) {
    const auto [a, b] = std::pair(residuals[at - 1], residuals[at]);
    if (std::min(std::abs(a), std::abs(b)) > 2 * outlier_limit && std::abs(a - b) < outlier_limit)
      residuals[at - 1] = residuals[at] = stats::absent;
  }
}

/// Shifts the points to each drift's final level, so that the newest commit is not blamed for the
/// drift. A drift that is still going may also explain up to one commit's slope of `newest`.
void remove_drifts(Row& row, double newest, double threshold) {
  for (const stats::Drift& drift : drifts_of(row, threshold)) {
    const double slope =
        drift.end + 1 == row.size() ? drift.size / double(drift.end - drift.begin) : 0;
    const double continuation = std::clamp(newest - drift.start_level - drift.size,
                                           std::min(slope, 0.0), std::max(slope, 0.0));
    for (std::size_t at = 0; at < row.size(); ++at)
      row[at] += drift.size + continuation - drift.offset_at(double(at));
  }
}

/// Removes the largest outlier, and returns its size or 0. Any further outliers count as noise.
double remove_largest_outlier(Row& residuals, double outlier_limit) {
  const auto size = [](double residual) {
    return stats::is_present(residual) ? std::abs(residual) : 0;
  };
  const auto largest = std::max_element(residuals.begin(), residuals.end(),
                                        [&](double a, double b) { return size(a) < size(b); });
  return size(*largest) > outlier_limit ? std::abs(std::exchange(*largest, stats::absent)) : 0;
}

/// Each residual in sigmas. `trimmed` and `noise` leave out the largest outlier. If there is a
/// second outlier, both are divided by a sigma that leaves out both (external studentization).
Row studentized_residuals(Row residuals, Row trimmed, double outlier_limit,
                          const stats::Estimate& noise) {
  const double second_outlier = remove_largest_outlier(trimmed, outlier_limit);
  const double squares = noise.standard_error * noise.standard_error * noise.degrees_of_freedom -
                         second_outlier * second_outlier;
  // The floor, of 0.7 sigmas, is for a series whose variance was nearly all in those two outliers.
  const double reduced_sigma =
      std::max(std::sqrt(std::max(squares, 0.0) / noise.degrees_of_freedom), outlier_limit / 5);
  for (double& residual : residuals) {
    const bool is_top_two = second_outlier > 0 && std::abs(residual) >= second_outlier;
    residual = std::abs(residual) / (is_top_two ? reduced_sigma : noise.standard_error);
  }
  return residuals;
}

}  // namespace

std::optional<SeriesModel> fit_series_model(const Row& row, const SeriesTraits& traits) {
  const std::size_t points = stats::present_values(row).size();
  if (points < min_history) return std::nullopt;
  const auto [segments, sigma] = segments_of(row, traits.threshold);
  SeriesModel model;
  Row residuals = row;
  for (const stats::Segment& segment : segments) {
    for (std::size_t at = segment.begin; at < segment.end; ++at) residuals[at] -= segment.value;
  }
  const double outlier_limit = std::max(stats::outlier_z_score * sigma,
                                        points < min_points_for_outliers ? gross_outlier : 0);
  model.recent_offsets = drop_trailing_outliers(residuals, outlier_limit);
  if (!traits.runner_speed_varies) drop_excursions(residuals, outlier_limit);
  Row trimmed = residuals;
  remove_largest_outlier(trimmed, outlier_limit);

  double squares = 0;
  double degrees_of_freedom = 0;
  double latest_count = 0;
  for (const stats::Segment& segment : segments) {
    const std::vector<double> values = points_within(trimmed, segment.begin, segment.end);
    if (values.size() < 2) continue;
    latest_count = static_cast<double>(values.size());
    model.level.value = segment.value + stats::mean(values);
    squares += stats::variance(values) * (latest_count - 1);
    degrees_of_freedom += latest_count - 1;
  }
  if (degrees_of_freedom == 0) return std::nullopt;
  model.noise = {0, std::max(std::sqrt(squares / degrees_of_freedom), min_sigma),
                 degrees_of_freedom};
  model.level = {model.level.value, model.noise.standard_error / std::sqrt(latest_count),
                 degrees_of_freedom};
  model.studentized = studentized_residuals(residuals, trimmed, outlier_limit, model.noise);
  return model;
}

stats::Interval PredictionError::interval(double alpha, double outlier_threshold) const {
  const double spike_margin =
      outlier_threshold == 0
          ? 0
          : model.spike_allowance.value_or(shift.standard_error * outlier_threshold);
  const double half_width = std::max(
      shift.standard_error * stats::t_critical(alpha, shift.degrees_of_freedom), spike_margin);
  return {shift.value - half_width, shift.value + half_width};
}

std::optional<PredictionError> prediction_error_of(Row row, const SeriesTraits& traits) {
  const double newest = row.back();
  row.pop_back();
  if (!stats::is_present(newest) || stats::present_values(row).size() < min_history)
    return std::nullopt;
  remove_drifts(row, newest, traits.threshold);
  auto model =
      traits.runner_speed_varies ? std::nullopt : fit_quiet_series_model(row, newest, traits);
  if (!model) model = fit_series_model(row, traits);
  if (!model) return std::nullopt;
  // Both errors come from one estimate of the noise, so their degrees of freedom do not add up.
  const stats::Estimate shift{newest - model->level.value,
                              std::hypot(model->noise.standard_error, model->level.standard_error),
                              model->noise.degrees_of_freedom};
  return PredictionError{std::move(*model), shift};
}

double outlier_threshold(const std::vector<const PredictionError*>& machine_errors) {
  Row worst_by_state;
  for (const PredictionError* error : machine_errors) {
    worst_by_state.resize(std::max(worst_by_state.size(), error->model.studentized.size()),
                          stats::absent);
    for (std::size_t at = 0; at < error->model.studentized.size(); ++at)
      worst_by_state[at] = std::fmax(worst_by_state[at], error->model.studentized[at]);
  }
  // The 90th percentile, since a single accident would set the maximum for good.
  const std::vector<double> worst = stats::present_values(worst_by_state);
  if (worst.empty()) return 1;  // Quiet series have allowances of their own.
  const double p90 = stats::quantile(worst, 0.9);
  const double normal_p90 =
      stats::t_critical(0.1 / static_cast<double>(machine_errors.size()), stats::known_variance);
  // In a power-law tail, p98 / p90 = p90 / p50. That extrapolation is used only where p90 is over
  // 1.5 times what normal noise would give. The factor's bounds are tuned:
  // tests/judge/test_check.py checks the rates of false alarms and misses that they give.
  const double tail_ratio = p90 > 1.5 * normal_p90 ? p90 / stats::median(worst) : 0;
  return p90 * std::clamp(tail_ratio, 1.3, 2.5);
}

}  // namespace hiwater
