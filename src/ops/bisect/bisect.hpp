#pragma once

#include "judge/culprit.hpp"
#include "ops/versus/versus.hpp"

namespace hiwater {

struct BisectOptions {
  std::string good;
  std::string bad;
  /// Has exactly one command. The time limit applies to each comparison and to each commit. Without
  /// a timeout, one is derived from the run times of `good` and `bad`.
  VersusOptions runs;
};

struct BisectAnswer {
  BisectionAnswer found;
  std::optional<Interruption> interruption;
};

/// Finds the commits between two revisions at which a figure changed. Creates a `Launcher`, so call
/// it from a small, single-threaded process.
BisectAnswer bisect_history(const BisectOptions& options, const Feedback& feedback);

}  // namespace hiwater
