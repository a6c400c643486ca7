#pragma once

// Every function here needs at least one value: the median of nothing is not 0.

#include <optional>
#include <vector>

namespace hiwater::stats {

double median(std::vector<double> values);

double mean(const std::vector<double>& values);

/// Of the population that the values are a sample of. It needs two.
double variance(const std::vector<double>& values);

/// Interpolated between neighbours, as NumPy does by default.
double quantile(std::vector<double> values, double share);

/// The standard deviation of normal data over its median absolute deviation (MAD).
constexpr double sigma_per_mad = 1.4826;
/// And its interquartile range over its standard deviation.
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

struct Interval {
  double low;
  double high;
};

/// Two of the values that have the true median between them with at least that probability,
/// whatever their distribution. Nothing if there are too few: 95% takes six.
std::optional<Interval> median_interval(std::vector<double> values, double confidence);

}  // namespace hiwater::stats
