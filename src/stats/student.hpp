#pragma once

// Student's t distribution and confidence intervals. An interval's confidence is 1 - `alpha`.

#include <vector>

#include "stats/summary.hpp"

namespace hiwater::stats {

/// The logarithm of the beta function.
double log_beta(double a, double b);

/// The value that |t| exceeds with probability `alpha`.
double t_critical(double alpha, double degrees_of_freedom);

/// The degrees of freedom of a variance that is known, not estimated: t is then normal.
constexpr double known_variance = 1e6;

struct Estimate {
  double value = 0;
  double standard_error = 0;
  double degrees_of_freedom = known_variance;

  Interval interval(double alpha) const;
};

/// The mean and its standard error. Needs at least two values.
Estimate estimate_mean(const std::vector<double>& values);

/// For independent estimates, with the Welch-Satterthwaite degrees of freedom.
Estimate operator+(const Estimate& a, const Estimate& b);
Estimate operator-(const Estimate& a, const Estimate& b);

}  // namespace hiwater::stats
