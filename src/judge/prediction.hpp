#pragma once

// Prediction intervals: how far a series' newest point is from the level of the earlier points, and
// how far noise alone could put it. All values are on the series' `LogScale`.

#include <optional>
#include <vector>

#include "stats/common_factor.hpp"
#include "stats/student.hpp"

namespace hiwater {

/// The fewest earlier points, which leave two degrees of freedom for the noise.
constexpr std::size_t min_history = 3;

// A series that never moves still gets an interval, of 0.01%.
constexpr double min_sigma = 1e-4;

/// The current level and the noise of a series, estimated from its past points.
struct SeriesModel {
  stats::Estimate level;   ///< The mean of the segment that is the base for the next point.
  stats::Estimate noise;   ///< Its `standard_error` is the sigma of a single point.
  stats::Row studentized;  ///< Each point's absolute residual, in sigmas of the other points.
  /// The offsets from `level` of trailing outliers, which are still too few to form a segment.
  std::vector<double> recent_offsets;
  /// Set only for a quiet series, instead of `studentized`: a half width that covers its spikes.
  std::optional<double> spike_allowance;
};

/// The properties of a series other than its points.
struct SeriesTraits {
  double threshold = 0;
  bool higher_is_better = false;
  bool has_spikes = true;  ///< True for times, which a disturbed run can raise by any amount.
  double jitter = 0;       ///< The error of a single sound measurement, on the row's scale.
  bool runner_speed_varies = false;  ///< If so, temporary changes of level count as noise.
};

/// Its `standard_error` is the sigma of a single point, without steps and outliers. Nothing if the
/// row has too few points.
std::optional<stats::Estimate> noise_of_series(const stats::Row& row, double threshold);

struct PredictionError {
  SeriesModel model;
  stats::Estimate shift;  ///< The newest point, less the model's level.

  /// Student's t interval for `shift`, widened to `outlier_threshold` standard errors or to a quiet
  /// series' spike allowance. A threshold of 0 turns the widening off.
  stats::Interval interval(double alpha, double outlier_threshold) const;
};

/// For the row's last state. Nothing if that state has no point, or too few points precede it.
std::optional<PredictionError> prediction_error_of(stats::Row row, const SeriesTraits& traits);

/// An empirical critical value: by how many standard errors the worst of these series may stray by
/// chance. Real noise has heavy tails, and a larger suite samples more of them.
double outlier_threshold(const std::vector<const PredictionError*>& machine_errors);

}  // namespace hiwater
