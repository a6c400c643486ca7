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

Spread spread(std::vector<double> values) {
  const double centre = median(values);
  const auto [lowest, highest] = std::minmax_element(values.begin(), values.end());
  Spread found{*lowest, *highest, 0};
  for (double& value : values) value = std::abs(value - centre);
  found.deviation = 1.4826 * median(std::move(values));
  return found;
}

}  // namespace hiwater::stats
