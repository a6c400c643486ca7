#pragma once

// The series of one metric on one machine, judged together. docs/verdicts.md explains the method.

#include <vector>

#include "judge/verdict.hpp"
#include "stats/common_factor.hpp"
#include "stats/segmentation.hpp"

namespace hiwater {

/// So many of a suite's series must move for the whole suite to have moved.
constexpr double most_of_a_suite = 2.0 / 3;
constexpr std::size_t least_suite = 5;

/// Rows have a place for each state of the machine, and are on their series' scale.
struct SuiteMember {
  const MetricSeries* series;
  LogScale scale;
  stats::Row measured;
  stats::Row against_suite;       ///< Less what the suite's median did.
  stats::Row against_neighbours;  ///< Less what the series most like it did.
};

struct Suite {
  std::vector<SuiteMember> members;
  stats::Row course;               ///< What the members have in common. Empty if they are too few.
  std::vector<std::size_t> steps;  ///< The states at which most of them moved for good.

  bool step_between(const stats::Level& before, const stats::Level& after) const;
};

/// They point into `machine`.
std::vector<Suite> suites_of(const MachineHistory& machine, double threshold);

/// `find_levels` for a row with gaps, which must have a point. A level begins and ends with one.
stats::Levels levels_of(const stats::Row& row, double threshold,
                        const std::vector<std::size_t>& given_breaks = {});

/// The points of a row in a range of states.
std::vector<double> points_within(const stats::Row& row, std::size_t begin, std::size_t end);

}  // namespace hiwater
