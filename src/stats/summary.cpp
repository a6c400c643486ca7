#include "stats/summary.hpp"

#include <algorithm>
#include <cassert>
#include <cmath>
#include <numeric>

namespace hiwater::stats {

double median(std::vector<double> values) {
  assert(!values.empty());
  const auto middle = values.begin() + static_cast<std::ptrdiff_t>(values.size() / 2);
  std::nth_element(values.begin(), middle, values.end());
  if (values.size() % 2 == 1) return *middle;
  return *std::max_element(values.begin(), middle) / 2 + *middle / 2;
}

double mean(const std::vector<double>& values) {
  assert(!values.empty());
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double variance(const std::vector<double>& values) {
  assert(values.size() > 1);
  const double centre = mean(values);
  double squares = 0;
  for (const double value : values) squares += (value - centre) * (value - centre);
  return squares / static_cast<double>(values.size() - 1);
}

double quantile(std::vector<double> values, double share) {
  assert(!values.empty());
  const double place = share * static_cast<double>(values.size() - 1);
  const auto below = values.begin() + static_cast<std::ptrdiff_t>(place);
  std::nth_element(values.begin(), below, values.end());
  if (below + 1 == values.end()) return *below;
  return std::lerp(*below, *std::min_element(below + 1, values.end()), place - std::floor(place));
}

Spread spread(std::vector<double> values) {
  const double centre = median(values);
  const auto [lowest, highest] = std::minmax_element(values.begin(), values.end());
  Spread found{*lowest, *highest, 0};
  for (double& value : values) value = std::abs(value - centre);
  found.deviation = sigma_per_mad * median(std::move(values));
  return found;
}

std::optional<Interval> median_interval(std::vector<double> values, double confidence) {
  // The number of values below the true median is binomial. Its terms are computed as logarithms,
  // since 2^-n underflows a double for large n.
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
