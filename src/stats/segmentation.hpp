#pragma once

// Change-point detection by penalised segmentation: fits a step function to a series, with a
// penalty for each step. docs/method.md explains the method.

#include <cstddef>
#include <vector>

namespace hiwater::stats {

/// A shorter run of deviating points counts as outliers, not as a segment.
constexpr std::size_t min_segment_points = 3;

struct Segment {
  std::size_t begin = 0;
  std::size_t end = 0;
  double value = 0;  ///< The mean, without outliers.

  double count() const { return static_cast<double>(end - begin); }
};

struct SegmentRules {
  double min_step = 0;  ///< Segments whose means differ by less are merged.
  /// Indices of known changes, in ascending order. A segment always ends at each.
  std::vector<std::size_t> given_breakpoints;
};

struct Segmentation {
  std::vector<Segment> segments;
  /// The standard deviation of one point, inflated for AR(1) correlation between neighbours.
  double sigma = 0;
};

/// `values` must be non-empty and finite. Takes linear time.
Segmentation find_segments(const std::vector<double>& values, const SegmentRules& rules);

}  // namespace hiwater::stats
