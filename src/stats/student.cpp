#include "stats/student.hpp"

#include <cmath>

namespace hiwater::stats {
namespace {

/// The regularised incomplete beta function, by its continued fraction (DLMF 8.17.22).
double incomplete_beta(double x, double a, double b) {
  if (x > (a + 1) / (a + b + 2)) return 1 - incomplete_beta(1 - x, b, a);
  double fraction = 1;
  double upper = 1;
  double lower = 0;
  for (int term = 1; term < 10'000; ++term) {
    const double m = std::floor(term / 2.0);
    const double d =
        x * (term % 2 == 0 ? m * (b - m) : -(a + m) * (a + b + m)) / ((a + term - 1) * (a + term));
    upper = 1 + d / upper;
    lower = 1 / (1 + d * lower);
    fraction *= upper * lower;
    if (std::abs(upper * lower - 1) < 1e-14) break;
  }
  return std::exp(a * std::log(x) + b * std::log1p(-x) - log_beta(a, b)) / (a * fraction);
}

}  // namespace

double log_beta(double a, double b) {
  int sign = 0;  // Plain lgamma writes the sign to a global, which is not thread-safe.
  return ::lgamma_r(a, &sign) + ::lgamma_r(b, &sign) - ::lgamma_r(a + b, &sign);
}

double t_critical(double alpha, double degrees_of_freedom) {
  // Bisection on a log scale. The incomplete beta function gives P(|T| > t).
  double low = 1e-6;
  double high = 1e15;
  while (high > low * (1 + 1e-9)) {
    const double t = std::sqrt(low * high);
    (incomplete_beta(degrees_of_freedom / (degrees_of_freedom + t * t), degrees_of_freedom / 2,
                     0.5) > alpha
         ? low
         : high) = t;
  }
  return high;
}

Interval Estimate::interval(double alpha) const {
  const double half_width = standard_error * t_critical(alpha, degrees_of_freedom);
  return {value - half_width, value + half_width};
}

Estimate estimate_mean(const std::vector<double>& values) {
  const auto count = static_cast<double>(values.size());
  return {mean(values), std::sqrt(variance(values) / count), count - 1};
}

Estimate operator+(const Estimate& a, const Estimate& b) {
  const double standard_error = std::hypot(a.standard_error, b.standard_error);
  if (standard_error == 0) return {a.value + b.value};
  const auto weight = [&](const Estimate& part) {
    return std::pow(part.standard_error / standard_error, 4) / part.degrees_of_freedom;
  };
  return {a.value + b.value, standard_error, 1 / (weight(a) + weight(b))};
}

Estimate operator-(const Estimate& a, const Estimate& b) {
  return a + Estimate{-b.value, b.standard_error, b.degrees_of_freedom};
}

}  // namespace hiwater::stats
