#pragma once

// Descriptive statistics. Every function needs at least one value.

#include <optional>
#include <vector>

namespace hiwater::stats {

double median(std::vector<double> values);

double mean(const std::vector<double>& values);

/// The unbiased sample variance. Needs at least two values.
double variance(const std::vector<double>& values);

/// Linearly interpolated, as NumPy does by default. `share` is from 0 to 1.
double quantile(std::vector<double> values, double share);

/// The standard deviation of normal data over its median absolute deviation (MAD).
constexpr double sigma_per_mad = 1.4826;
/// The interquartile range (IQR) of normal data over its standard deviation.
constexpr double iqr_per_sigma = 1.349;
/// The usual limit on a robust z-score, beyond which a point is an outlier.
constexpr double outlier_z_score = 3.5;

struct Spread {
  double lowest;
  double highest;
  /// The median absolute deviation, scaled to equal the standard deviation of normal data.
  /// One disturbed run does not move it.
  double deviation;
};

Spread spread(std::vector<double> values);

struct Point {
  double x;
  double y;
};

struct Interval {
  double low;
  double high;
};

/// A distribution-free confidence interval for the median, from two order statistics. Nullopt if
/// there are too few values: 95% confidence needs six.
std::optional<Interval> median_interval(std::vector<double> values, double confidence);

}  // namespace hiwater::stats
