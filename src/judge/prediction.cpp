#include "judge/prediction.hpp"

#include <algorithm>
#include <utility>

#include "judge/suite.hpp"

namespace hiwater {
namespace {

using stats::Row;

// A series that never moves still gets an interval, of 0.01%.
constexpr double least_sigma = 1e-4;
// With fewer, a large residual says as much about the noise as about itself.
constexpr std::size_t least_points_for_outliers = 8;

/// The last points may be the start of a segment that is too young to be seen, and say nothing of
/// the noise.
void drop_nascent_segment(Row& residuals, double outlier_limit) {
  std::size_t dropped = 0;
  for (std::size_t left = residuals.size(); left > 0; --left) {
    double& residual = residuals[left - 1];
    if (!stats::is_present(residual)) continue;
    if (std::abs(residual) <= outlier_limit || ++dropped == stats::least_segment_points) return;
    residual = stats::absent;
  }
}

/// One outlier is an accident, and is taken out. More are the series' nature. Returns its size, or
/// 0.
double remove_largest_outlier(Row& residuals, double outlier_limit) {
  const auto size = [](double residual) {
    return stats::is_present(residual) ? std::abs(residual) : 0;
  };
  const auto largest = std::max_element(residuals.begin(), residuals.end(),
                                        [&](double a, double b) { return size(a) < size(b); });
  return size(*largest) > outlier_limit ? std::abs(std::exchange(*largest, stats::absent)) : 0;
}

/// Each residual against the noise of the others, from which an outlier is taken out in turn.
Row studentized_residuals(Row residuals, Row usual, double outlier_limit,
                          const stats::Estimate& noise) {
  const double second_outlier = remove_largest_outlier(usual, outlier_limit);
  const double squares = noise.standard_error * noise.standard_error * noise.degrees_of_freedom -
                         second_outlier * second_outlier;
  // The floor, of 0.7 sigmas, is for a series whose variance was nearly all in those two.
  const double without_both =
      std::max(std::sqrt(std::max(squares, 0.0) / noise.degrees_of_freedom), outlier_limit / 5);
  for (double& residual : residuals) {
    const bool is_one_of_both = second_outlier > 0 && std::abs(residual) >= second_outlier;
    residual = std::abs(residual) / (is_one_of_both ? without_both : noise.standard_error);
  }
  return residuals;
}

}  // namespace

std::optional<Baseline> baseline_of(const Row& row, double threshold) {
  const std::size_t points = stats::present_in(row).size();
  if (points < least_history) return std::nullopt;
  const auto [segments, sigma] = segments_of(row, threshold);
  Baseline baseline;
  Row residuals = row;
  for (const stats::Segment& segment : segments) {
    for (std::size_t at = segment.begin; at < segment.end; ++at) residuals[at] -= segment.value;
  }
  const double outlier_limit =
      points < least_points_for_outliers ? INFINITY : stats::outlier_z_score * sigma;
  drop_nascent_segment(residuals, outlier_limit);
  Row usual = residuals;
  remove_largest_outlier(usual, outlier_limit);

  double squares = 0;
  double degrees_of_freedom = 0;
  double latest_count = 0;
  for (const stats::Segment& segment : segments) {
    const std::vector<double> own = points_within(usual, segment.begin, segment.end);
    if (own.size() < 2) continue;
    latest_count = static_cast<double>(own.size());
    baseline.level.value = segment.value + stats::mean(own);
    squares += stats::variance(own) * (latest_count - 1);
    degrees_of_freedom += latest_count - 1;
  }
  if (degrees_of_freedom == 0) return std::nullopt;
  baseline.noise = {0, std::max(std::sqrt(squares / degrees_of_freedom), least_sigma),
                    degrees_of_freedom};
  baseline.level = {baseline.level.value, baseline.noise.standard_error / std::sqrt(latest_count),
                    degrees_of_freedom};
  baseline.since = segments.back().begin;
  if (segments.size() > 1)
    baseline.step = segments.back().value - segments[segments.size() - 2].value;
  baseline.studentized = studentized_residuals(residuals, usual, outlier_limit, baseline.noise);
  return baseline;
}

stats::Interval PredictionError::interval(double alpha, double outlier_threshold) const {
  const double half_width =
      shift.standard_error *
      std::max(stats::t_critical(alpha, shift.degrees_of_freedom), outlier_threshold);
  return {shift.value - half_width, shift.value + half_width};
}

std::optional<PredictionError> prediction_error_of(Row row, double threshold) {
  const double newest = row.back();
  row.pop_back();
  auto baseline = stats::is_present(newest) ? baseline_of(row, threshold) : std::nullopt;
  if (!baseline) return std::nullopt;
  // Both errors come from one estimate of the noise, so their degrees of freedom do not add up.
  const stats::Estimate shift{
      newest - baseline->level.value,
      std::hypot(baseline->noise.standard_error, baseline->level.standard_error),
      baseline->noise.degrees_of_freedom};
  return PredictionError{std::move(*baseline), shift};
}

double outlier_threshold(const std::vector<const PredictionError*>& of_one_machine) {
  Row worst_by_state(of_one_machine.front()->from.studentized.size(), stats::absent);
  for (const PredictionError* miss : of_one_machine) {
    for (std::size_t at = 0; at < worst_by_state.size(); ++at)
      worst_by_state[at] = std::fmax(worst_by_state[at], miss->from.studentized[at]);
  }
  // Not the highest, which one accident would set for good.
  const std::vector<double> worst = stats::present_in(worst_by_state);
  const double one_in_ten = stats::quantile(worst, 0.9);
  const double if_normal =
      stats::t_critical(0.1 / static_cast<double>(of_one_machine.size()), stats::known_variance);
  // Under a power law, one in 50 is as far beyond one in 10 as that is beyond one in 2. That
  // applies only where the tail is half as long again as a normal one. The factor's bounds are
  // tuned: tests/judge/test_check.py holds the false alarms and the misses that they give.
  const double beyond = one_in_ten > 1.5 * if_normal ? one_in_ten / stats::median(worst) : 0;
  return one_in_ten * std::clamp(beyond, 1.3, 2.5);
}

}  // namespace hiwater
