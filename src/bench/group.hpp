#pragma once

#include <vector>

#include "bench/cases.hpp"
#include "bench/interleaved_sampler.hpp"

namespace hiwater {

struct GroupRun {
  std::vector<Result> results;
  /// For each case, whether its set-up seems to have changed what the baseline runs.
  std::vector<bool> setups_may_interfere;
};

/// Times the cases interleaved. The first is the baseline. If it is the only case, or never reaches
/// `State::run`, each case is timed by itself, and `stopping_rule` is not called.
GroupRun run_group(const std::vector<PlannedCase>& cases, const CaseSettings& settings,
                   const StoppingRule& stopping_rule);

}  // namespace hiwater
