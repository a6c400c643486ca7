#include "bench/precision.hpp"

#include <algorithm>
#include <cmath>

#include "stats/summary.hpp"

namespace hiwater {
namespace {

// Drift that is too slow to show within a short run. The medians of a steady loop differed by this
// much between runs.
constexpr double min_drift = 0.02;

// One interrupt does not move the median of three.
constexpr std::size_t min_block_samples = 3;
constexpr std::size_t max_blocks = 64;

// About how long a shared machine stayed at one speed, in a trace of it.
constexpr double seconds_between_independent_rounds = 1;

double max_deviation_from(double centre, const std::vector<double>& values) {
  const auto [lowest, highest] = std::minmax_element(values.begin(), values.end());
  return std::max(*highest - centre, centre - *lowest);
}

/// A robust estimate of the standard deviation of one sample. It uses successive differences, from
/// which slow drift cancels out.
double robust_standard_deviation(const std::vector<double>& times) {
  std::vector<double> differences;
  for (std::size_t at = 1; at < times.size(); ++at)
    differences.push_back(std::abs(times[at] - times[at - 1]));
  return stats::sigma_per_mad * stats::median(differences) / std::sqrt(2);
}

}  // namespace

std::optional<double> sampling_error(const std::vector<double>& times) {
  const auto interval = stats::median_interval(times, 0.95);
  if (!interval) return std::nullopt;
  if (interval->high == interval->low) return 0;
  return (interval->high - interval->low) / 2 / stats::median(times);
}

double drift_allowance(const std::vector<double>& times) {
  const std::size_t blocks = std::min(times.size() / min_block_samples, max_blocks);
  const double centre = stats::median(times);
  if (blocks < 2 || centre <= 0) return min_drift;

  // Another run may stay at any speed that this run passed through. So the samples are cut into
  // consecutive blocks, and drift is the largest deviation of a block's median from the overall
  // one.
  std::vector<double> block_medians;
  const auto start_of = [&](std::size_t block) {
    return times.begin() + std::ptrdiff_t(block * times.size() / blocks);
  };
  block_medians.reserve(blocks);
  for (std::size_t block = 0; block < blocks; ++block)
    block_medians.push_back(stats::median({start_of(block), start_of(block + 1)}));
  const double max_deviation = max_deviation_from(centre, block_medians);

  // Subtracts, in quadrature, the deviation that noise alone explains. The standard error of a
  // median is 1.25 σ/√k for k samples, and the largest of n normal errors seldom exceeds √(2 ln 2n)
  // standard errors.
  const double block_standard_error =
      1.25 * robust_standard_deviation(times) * std::sqrt(double(blocks) / double(times.size()));
  const double noise_deviation = block_standard_error * std::sqrt(2 * std::log(2 * double(blocks)));
  const double observed_drift =
      std::sqrt(std::max(max_deviation * max_deviation - noise_deviation * noise_deviation, 0.0));
  return std::hypot(observed_drift / centre, min_drift);
}

double precision_of_rounds(const std::vector<double>& medians, double round_precision,
                           double span_seconds) {
  const double centre = stats::median(medians);
  const double max_deviation = centre > 0 ? max_deviation_from(centre, medians) / centre : 0;
  const double independent_rounds =
      std::clamp(span_seconds / seconds_between_independent_rounds, 1.0, double(medians.size()));
  return std::max(max_deviation, round_precision) / std::sqrt(independent_rounds);
}

}  // namespace hiwater
