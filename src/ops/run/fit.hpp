#pragma once

#include "judge/fit.hpp"
#include "ops/run/run.hpp"

namespace hiwater {

struct FitOptions {
  RunOptions run;        ///< Supplies the command, limits, timeout and GPUs.
  std::string scan;      ///< The parameter to search, in the syntax of `Scan`.
  double within = 0.01;  ///< The search's precision, as a fraction of the answer.
};

struct FitOutcome {
  FitAnswer answer;
  std::optional<Interruption> interruption;
};

/// Finds the largest parameter value at which a command stays within its limits. Creates a
/// `Launcher`, so call it from a small, single-threaded process.
FitOutcome find_largest_fit(const FitOptions& options, const Feedback& feedback);

}  // namespace hiwater
