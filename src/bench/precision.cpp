#include "bench/precision.hpp"

#include <algorithm>
#include <cmath>

#include "stats/summary.hpp"

namespace hiwater {
namespace {

// What a short run cannot see. The medians of a steady loop differed by so much between runs.
constexpr double unseen_drift = 0.02;

// One interrupt does not move the median of three.
constexpr std::size_t least_block = 3;
constexpr std::size_t most_blocks = 64;

// About how long a shared machine stayed at one speed, in a trace of it.
constexpr double seconds_between_independent_rounds = 1;

double farthest_from(double centre, const std::vector<double>& values) {
  const auto [lowest, highest] = std::minmax_element(values.begin(), values.end());
  return std::max(*highest - centre, centre - *lowest);
}

/// The standard deviation of one sample. Differences between neighbours leave the drift out.
double scatter_of(const std::vector<double>& times) {
  std::vector<double> steps;
  for (std::size_t at = 1; at < times.size(); ++at)
    steps.push_back(std::abs(times[at] - times[at - 1]));
  return stats::sigma_per_mad * stats::median(steps) / std::sqrt(2);
}

}  // namespace

std::optional<double> sampling_error(const std::vector<double>& times) {
  const auto interval = stats::median_interval(times, 0.95);
  if (!interval) return std::nullopt;
  if (interval->high == interval->low) return 0;
  return (interval->high - interval->low) / 2 / stats::median(times);
}

double drift_allowance(const std::vector<double>& times) {
  const std::size_t blocks = std::min(times.size() / least_block, most_blocks);
  const double centre = stats::median(times);
  if (blocks < 2 || centre <= 0) return unseen_drift;

  // Another run may stay at any speed that this one passed through.
  std::vector<double> levels;
  const auto start_of = [&](std::size_t block) {
    return times.begin() + std::ptrdiff_t(block * times.size() / blocks);
  };
  levels.reserve(blocks);
  for (std::size_t block = 0; block < blocks; ++block)
    levels.push_back(stats::median({start_of(block), start_of(block + 1)}));
  const double excursion = farthest_from(centre, levels);

  // The largest of n normal errors is seldom over √(2 ln 2n) deviations.
  const double block_error =
      1.25 * scatter_of(times) * std::sqrt(double(blocks) / double(times.size()));
  const double by_chance = block_error * std::sqrt(2 * std::log(2 * double(blocks)));
  const double seen = std::sqrt(std::max(excursion * excursion - by_chance * by_chance, 0.0));
  return std::hypot(seen / centre, unseen_drift);
}

double precision_of_rounds(const std::vector<double>& medians, double one_round,
                           double span_seconds) {
  const double centre = stats::median(medians);
  const double excursion = centre > 0 ? farthest_from(centre, medians) / centre : 0;
  const double independent_rounds =
      std::clamp(span_seconds / seconds_between_independent_rounds, 1.0, double(medians.size()));
  return std::max(excursion, one_round) / std::sqrt(independent_rounds);
}

}  // namespace hiwater
