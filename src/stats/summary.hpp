#pragma once

// Every function here needs at least one value: the median of nothing is not 0.

#include <vector>

namespace hiwater::stats {

double median(std::vector<double> values);

struct Spread {
  double lowest;
  double highest;
  /// The median absolute deviation, scaled to equal the standard deviation of normal data.
  /// One disturbed run does not move it.
  double deviation;
};

Spread spread(std::vector<double> values);

}  // namespace hiwater::stats
