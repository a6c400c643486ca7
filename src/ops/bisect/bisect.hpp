#pragma once

#include "judge/culprit.hpp"
#include "ops/versus/versus.hpp"

namespace hiwater {

struct BisectOptions {
  std::string good;
  std::string bad;
  /// With one command. The time limit is that of each comparison, and of each commit. With no
  /// timeout, the ends set one.
  VersusOptions runs;
};

struct BisectAnswer {
  BisectionAnswer found;
  std::optional<Interruption> interruption;
};

/// Finds the commits between two revisions at which a figure changed. It makes a `Launcher`, so it
/// belongs in a small process with no threads.
BisectAnswer bisect_history(const BisectOptions& options, const Feedback& feedback);

}  // namespace hiwater
