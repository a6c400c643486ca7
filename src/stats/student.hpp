#pragma once

// Student's t, and estimates that follow it. A `risk` is the chance that an interval is wrong.

#include <vector>

#include "stats/summary.hpp"

namespace hiwater::stats {

/// The value that |t| exceeds with that risk.
double t_critical(double risk, double freedom);

/// The degrees of freedom of an error that is known, not estimated.
constexpr double known_error = 1e6;

struct Estimate {
  double value = 0;
  double error = 0;  ///< The standard error.
  double freedom = known_error;

  Interval interval(double risk) const;
};

/// It needs two values.
Estimate estimate_mean(const std::vector<double>& values);

/// For independent estimates, with Welch's degrees of freedom.
Estimate operator+(const Estimate& a, const Estimate& b);
Estimate operator-(const Estimate& a, const Estimate& b);

}  // namespace hiwater::stats
