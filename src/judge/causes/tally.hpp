#pragma once

#include <array>
#include <map>

#include "judge/causes/causes.hpp"
#include "stats/student.hpp"

namespace hiwater {

/// One source line's cost, over all the profiled runs of both sides.
struct LineTally {
  struct Path {
    StackChange change;
    std::size_t site = 0;
  };

  std::map<std::string, Path> paths;          ///< By call stack; means over the runs.
  std::array<std::vector<double>, 2> by_run;  ///< The cost in each run of each side.
  std::array<double, 2> sampling_variance{};  ///< Of one run.
  std::string source;
  bool is_in_tree = false;

  /// The line's change, with the callers that contributed most in the same direction.
  LineChange change() const;

  /// Replaces the base's cost with its usage at another time, for when the peak has moved.
  void replace_base(double bytes);
};

/// By `AlignedRow::line`.
using LineTallies = std::map<std::string, LineTally>;

using SideProfiles = std::array<std::vector<const Profile*>, 2>;

/// Scales each CPU profile to its side's total in `rise`: a profile's proportions are reliable, but
/// its total varies with the machine's speed.
LineTallies tally_lines(const SideProfiles& profiles, const Rise& rise, double sample_seconds,
                        Alignment& alignment);

/// The line's rise, with its standard error.
stats::Estimate estimate_rise(const LineTally& line, const Rise& rise);

}  // namespace hiwater
