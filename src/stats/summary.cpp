#include "stats/summary.hpp"

#include <algorithm>
#include <cassert>
#include <cmath>

namespace hiwater::stats {

double median(std::vector<double> values) {
  assert(!values.empty());
  const auto middle = values.begin() + static_cast<std::ptrdiff_t>(values.size() / 2);
  std::nth_element(values.begin(), middle, values.end());
  if (values.size() % 2 == 1) return *middle;
  return *std::max_element(values.begin(), middle) / 2 + *middle / 2;
}

double quantile(std::vector<double> values, double share) {
  assert(!values.empty());
  std::sort(values.begin(), values.end());
  const double place = share * static_cast<double>(values.size() - 1);
  const auto below = static_cast<std::size_t>(place);
  return std::lerp(values[below], values[std::min(below + 1, values.size() - 1)],
                   place - std::floor(place));
}

Spread spread(std::vector<double> values) {
  const double centre = median(values);
  const auto [lowest, highest] = std::minmax_element(values.begin(), values.end());
  Spread found{*lowest, *highest, 0};
  for (double& value : values) value = std::abs(value - centre);
  found.deviation = 1.4826 * median(std::move(values));
  return found;
}

std::optional<Interval> median_interval(std::vector<double> values, double confidence) {
  // The number of values below the median is binomial. Its tail is summed in logarithms, since
  // 2^-n is 0 to a double for large n.
  const auto count = static_cast<double>(values.size());
  double log_term = -count * std::log(2.0);
  double tail = 0;
  std::size_t outside = 0;
  for (; (tail += std::exp(log_term)) <= (1 - confidence) / 2; ++outside) {
    log_term += std::log((count - static_cast<double>(outside)) / static_cast<double>(outside + 1));
  }
  if (outside == 0) return std::nullopt;
  std::sort(values.begin(), values.end());
  return Interval{values[outside - 1], values[values.size() - outside]};
}

}  // namespace hiwater::stats
