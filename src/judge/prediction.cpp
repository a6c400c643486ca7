#include "judge/prediction.hpp"

#include <algorithm>
#include <utility>

#include "judge/quiet_series.hpp"
#include "judge/suite.hpp"

namespace hiwater {
namespace {

using stats::Row;

// An interval covers the outliers that were seen, times a margin for those that were not. With no
// margin, a fifth more of Django's unchanged commits fail. With no upper limit, a suite on runners
// of several speeds can double its time unnoticed.
constexpr double min_outlier_margin = 1.3;
constexpr double max_outlier_margin = 2.5;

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

/// Estimates the level of the segment `base`, and the noise about the means of all segments.
std::optional<SeriesModel> fit_model(const Row& row, const stats::Segmentation& segmentation,
                                     std::size_t base, const SeriesTraits& traits) {
  const std::vector<stats::Segment>& segments = segmentation.segments;
  SeriesModel model;
  Row residuals = row;
  for (const stats::Segment& segment : segments) {
    for (std::size_t at = segment.begin; at < segment.end; ++at) residuals[at] -= segment.value;
  }
  const double outlier_limit = stats::outlier_z_score * segmentation.sigma;
  if (base + 1 == segments.size())
    model.recent_offsets = drop_trailing_outliers(residuals, outlier_limit);
  for (const double point : points_within(row, segments[base].end, row.size()))
    model.recent_offsets.push_back(point - segments[base].value);
  if (!traits.runner_speed_varies) drop_excursions(residuals, outlier_limit);
  Row trimmed = residuals;
  remove_largest_outlier(trimmed, outlier_limit);

  double squares = 0;
  double degrees_of_freedom = 0;
  double base_count = 0;
  for (std::size_t at = 0; at < segments.size(); ++at) {
    const std::vector<double> values = points_within(trimmed, segments[at].begin, segments[at].end);
    if (values.empty()) continue;
    const auto count = static_cast<double>(values.size());
    if (at <= base) {
      base_count = count;
      model.level.value = segments[at].value + stats::mean(values);
    }
    squares += count > 1 ? stats::variance(values) * (count - 1) : 0;
    degrees_of_freedom += count - 1;
  }
  if (degrees_of_freedom == 0 || base_count == 0) return std::nullopt;
  model.noise = {0, std::max(std::sqrt(squares / degrees_of_freedom), min_sigma),
                 degrees_of_freedom};
  model.level = {model.level.value, model.noise.standard_error / std::sqrt(base_count),
                 degrees_of_freedom};
  model.studentized = studentized_residuals(residuals, trimmed, outlier_limit, model.noise);
  return model;
}

}  // namespace

std::optional<stats::Estimate> noise_of_series(const Row& row, double threshold) {
  if (stats::present_values(row).size() < min_history) return std::nullopt;
  const stats::Segmentation segmentation = segments_of(row, threshold);
  const auto model = fit_model(row, segmentation, segmentation.segments.size() - 1, {threshold});
  return model ? std::optional(model->noise) : std::nullopt;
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
  const auto jumps = jumps_if_quiet(row, traits);
  const stats::Segmentation segmentation =
      segments_of(row, traits.threshold, jumps.value_or(std::vector<std::size_t>()));
  const std::size_t base = jumps ? base_segment_of_quiet_series(row, segmentation, newest, traits)
                                 : segmentation.segments.size() - 1;
  auto model = fit_model(row, segmentation, base, traits);
  if (!model) return std::nullopt;
  if (jumps) {
    model->spike_allowance = min_outlier_margin * highest_spike(row, segmentation.segments, traits);
    model->studentized.clear();
  }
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
  // In a power-law tail, p98 / p90 = p90 / p50. With normal noise, that extrapolation would miss
  // many small steps, so p90 must first be well over what normal noise gives.
  constexpr double heavy_tail_factor = 1.5;
  const double tail_ratio = p90 > heavy_tail_factor * normal_p90 ? p90 / stats::median(worst) : 0;
  return p90 * std::clamp(tail_ratio, min_outlier_margin, max_outlier_margin);
}

}  // namespace hiwater
