#pragma once

// The Theil-Sen estimator of a trend: the median of the slopes between all pairs of points. Up to
// 29% of the points can be outliers without moving it. Its confidence interval is Sen's (1968),
// from the distribution of Kendall's tau, so the interval excludes 0 when the Mann-Kendall test
// finds a trend.

#include <span>

#include "stats/summary.hpp"

namespace hiwater::stats {

struct Slope {
  double value = 0;
  Interval interval{};  ///< At 95%. With four points or fewer, the range of all the slopes.
};

/// Takes time that is quadratic in the number of points. It is 0 without two different `x`.
Slope theil_sen_slope(std::span<const Point> points);

}  // namespace hiwater::stats
