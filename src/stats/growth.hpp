#pragma once

// Tests for whether memory keeps growing, as with a leak. Both tests use floors, the minima of
// consecutive time windows, so that temporary allocations do not count as growth.

#include <algorithm>
#include <optional>
#include <vector>

#include "stats/student.hpp"

namespace hiwater::stats {

struct TimedValue {
  double seconds;
  double value;
};

/// With fewer samples than this, neither test gives a result.
constexpr std::size_t min_growth_samples = 12;

/// Growth that ends sooner is taken to be the construction of a single object.
constexpr double min_growth_seconds = 0.4;

/// How much of the end of a run may be shutdown, in which the program frees its memory. A large
/// program takes a second or more. It is 1.5 s, limited to between 10% and 30% of the run.
inline double max_shutdown_seconds(double run_seconds) {
  return std::clamp(1.5, 0.1 * run_seconds, 0.3 * run_seconds);
}

struct Growth {
  double per_second;
  double total;
  double from_seconds;
  double to_seconds;
};

/// Tests the samples of a whole run. Reports growth if the floor rose by at least `min_rise` and
/// was still rising near the end. A cache that levels off does not count, nor does a single step.
std::optional<Growth> lasting_growth(const std::vector<TimedValue>& samples, double min_rise);

/// The test that `lasting_growth` applies, given the floors of 4 to 8 equal windows.
bool keeps_rising(const std::vector<double>& floors, double min_rise);

struct Trend {
  Estimate per_second;
  double seconds;  ///< The length of the fitted period.
};

/// The slope of the second half of the floors, which excludes warm-up. The floors are modelled as a
/// random walk with drift, so that a single step is not mistaken for a trend.
std::optional<Trend> trend_of_floors(const std::vector<TimedValue>& floors);

}  // namespace hiwater::stats
