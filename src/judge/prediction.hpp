#pragma once

// How far a series' newest point is from its past, and how far such points usually are.

#include <optional>
#include <vector>

#include "stats/common_factor.hpp"
#include "stats/student.hpp"

namespace hiwater {

constexpr std::size_t least_history = 3;

struct Baseline {
  stats::Estimate level;  ///< The latest, on the row's scale.
  stats::Estimate noise;  ///< Of one more point about it.
  stats::Row surprises;   ///< How many deviations each point would have been out, had it come last.
  std::size_t since = 0;  ///< The state at which the latest level began.
  double step = 0;        ///< From the level before it.
};

/// Nothing if the row has too few points.
std::optional<Baseline> baseline_of(const stats::Row& row, double threshold);

struct Departure {
  Baseline from;
  stats::Estimate shift;

  /// It reaches at least `spike_bar` errors to each side.
  stats::Interval interval(double risk, double spike_bar) const;
};

/// Of the row's last state. Nothing if that has no point, or there are too few before it.
std::optional<Departure> departure_of(stats::Row row, double threshold);

/// How many errors from its baseline some one of these series may stray, in a run that is only bad
/// luck: real noise can have long tails, and a larger suite samples more of them.
double spike_bar(const std::vector<const Departure*>& of_one_machine);

}  // namespace hiwater
