#pragma once

#include <vector>

#include "bench/cases.hpp"
#include "bench/turns.hpp"

namespace hiwater {

struct GroupRun {
  std::vector<Result> results;
  std::vector<bool> seems_entangled;  ///< With the baseline; see `Turns`.
};

/// Times the cases in turns. The first is the baseline. If it is alone, or does not get as far as
/// its body, each is timed by itself, and the stopping_rule hears nothing.
GroupRun run_group(const std::vector<PlannedCase>& cases, const CaseSettings& settings,
                   const StoppingRule& stopping_rule);

}  // namespace hiwater
