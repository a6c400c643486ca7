#pragma once

#include "judge/fit.hpp"
#include "ops/run/run.hpp"

namespace hiwater {

struct FitOptions {
  RunOptions run;    ///< Its command, limits, time-out and GPUs.
  std::string scan;  ///< As `Scan` takes it.
  double within = 0.01;
};

struct FitOutcome {
  FitAnswer answer;
  std::optional<Interruption> interruption;
};

/// Finds the largest value with which a command keeps its limits. It makes a `Launcher`, so it
/// belongs in a small process with no threads.
FitOutcome find_largest_fit(const FitOptions& options, const Feedback& feedback);

}  // namespace hiwater
