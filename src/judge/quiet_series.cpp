#include "judge/quiet_series.hpp"

#include <algorithm>
#include <utility>

#include "judge/suite.hpp"

namespace hiwater {
namespace {

// Values are logarithms, so 0.004 is 0.4%. Times, which have spikes, repeat to that on a quiet
// machine. Sizes vary more, but have no long tail.
constexpr double max_sigma_with_spikes = 0.004;
constexpr double max_sigma_without_spikes = 0.02;
// Short segments up to this height (5%) are noise. Larger jumps are caused by the code.
constexpr double max_spike = 0.05;
// A difference of two points has √2 times the sigma of one, so this is 4.2 sigmas of a difference.
constexpr double min_jump_sigmas = 6;

/// The median difference estimates sigma, unless most differences are jumps: those are then left
/// out.
double sigma_between_jumps(const std::vector<double>& points) {
  const double sigma = stats::sigma_of_differences(points);
  std::vector<double> small_differences;
  for (std::size_t at = 1; at < points.size(); ++at) {
    const double difference = std::abs(points[at] - points[at - 1]);
    if (difference <= max_spike) small_differences.push_back(difference);
  }
  return sigma > max_spike && small_differences.size() >= min_history
             ? stats::median(small_differences)
             : sigma;
}

std::size_t point_count(const stats::Row& row, const stats::Segment& segment) {
  return points_within(row, segment.begin, segment.end).size();
}

bool is_lasting(const stats::Row& row, const stats::Segment& segment) {
  return point_count(row, segment) >= stats::min_segment_points;
}

}  // namespace

std::optional<std::vector<std::size_t>> jumps_if_quiet(const stats::Row& row,
                                                       const SeriesTraits& traits) {
  const std::vector<double> points = stats::present_values(row);
  const double sigma = sigma_between_jumps(points);
  if (traits.runner_speed_varies ||
      sigma > (traits.has_spikes ? max_sigma_with_spikes : max_sigma_without_spikes))
    return std::nullopt;
  const double min_jump = min_jump_sigmas * std::max(sigma, min_sigma);
  std::vector<std::size_t> jumps;
  double previous = points.front();
  for (std::size_t state = 0; state < row.size(); ++state) {
    if (!stats::is_present(row[state])) continue;
    if (std::abs(row[state] - std::exchange(previous, row[state])) > min_jump)
      jumps.push_back(state);
  }
  return jumps;
}

std::size_t base_segment_of_quiet_series(const stats::Row& row,
                                         const stats::Segmentation& segmentation, double newest,
                                         const SeriesTraits& traits) {
  const std::vector<stats::Segment>& segments = segmentation.segments;
  const std::size_t last = segments.size() - 1;
  std::size_t lasting = last;
  while (lasting > 0 && !is_lasting(row, segments[lasting])) --lasting;
  const double level = segments[lasting].value;
  const bool is_improvement = (segments[last].value > level) == traits.higher_is_better;
  const bool is_undone =
      point_count(row, segments[last]) == 1 &&
      std::abs(newest - level) <=
          std::max(stats::outlier_z_score * segmentation.sigma, std::log1p(traits.threshold));
  return is_improvement && !is_undone ? last : lasting;
}

double highest_spike(const stats::Row& row, const std::vector<stats::Segment>& segments,
                     const SeriesTraits& traits) {
  double highest = 0;
  for (std::size_t at = 1; at + 1 < segments.size(); ++at) {
    const double height = std::abs(segments[at].value - segments[at + 1].value);
    if (!is_lasting(row, segments[at]) && height <= std::max(max_spike, 2 * traits.jitter))
      highest = std::max(highest, height);
  }
  return highest;
}

}  // namespace hiwater
