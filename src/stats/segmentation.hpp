#pragma once

// Cuts a series into stretches of constant level. docs/verdicts.md explains the method.

#include <cstddef>
#include <vector>

namespace hiwater::stats {

/// A level that holds for fewer points is a spike.
constexpr std::size_t least_level_points = 3;

struct Level {
  std::size_t begin = 0;
  std::size_t end = 0;
  double value = 0;  ///< The mean, without spikes.

  double count() const { return static_cast<double>(end - begin); }
};

struct LevelRules {
  double least_step = 0;
  /// Where something is known to have happened, in order. A level ends at each.
  std::vector<std::size_t> given_breaks;
};

struct Levels {
  std::vector<Level> levels;
  /// Of one point. It is raised by as much as correlation between neighbours makes a mean unsure.
  double deviation = 0;
};

/// There must be a value, and all must be finite. It takes linear time.
Levels find_levels(const std::vector<double>& values, const LevelRules& rules);

}  // namespace hiwater::stats
