#pragma once

// A *suite* is all the series of one metric on one machine. On a shared runner they slow down
// together, so this estimates their common factor and subtracts it. See docs/method.md.

#include <vector>

#include "judge/verdict.hpp"
#include "stats/common_factor.hpp"
#include "stats/drift.hpp"
#include "stats/segmentation.hpp"

namespace hiwater {

/// The fraction of a suite's series that must move for a past step to be suite-wide.
constexpr double suite_wide_fraction = 2.0 / 3;
/// With fewer series, one series' step could be mistaken for a suite-wide step.
constexpr std::size_t min_suite_size = 5;

/// Each row has an entry for every state of the machine, on `scale`, or a gap if not measured.
struct SuiteMember {
  const MetricSeries* series;
  LogScale scale;
  stats::Row measured;
  stats::Row against_suite;       ///< With the suite's median regressed out.
  stats::Row against_neighbours;  ///< With the best-correlated series regressed out.
};

struct Suite {
  std::vector<SuiteMember> members;
  stats::Row common_factor;        ///< The members' median. Empty if they are too few.
  std::vector<std::size_t> steps;  ///< The states at which most members had a lasting step.

  bool step_between(const stats::Segment& before, const stats::Segment& after) const;
};

/// The suites point into `machine`, which must outlive them.
std::vector<Suite> suites_of(const MachineHistory& machine, double threshold);

/// `find_segments` for a row with gaps and at least one point. No segment begins or ends in a gap.
stats::Segmentation segments_of(const stats::Row& row, double threshold,
                                const std::vector<std::size_t>& given_breakpoints = {});

/// `find_drifts` for a row with gaps.
std::vector<stats::Drift> drifts_of(const stats::Row& row, double threshold);

/// The points of a row in a range of states.
std::vector<double> points_within(const stats::Row& row, std::size_t begin, std::size_t end);

}  // namespace hiwater
