#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bench/cases.hpp"
#include "judge/pairs.hpp"
#include "ops/feedback.hpp"
#include "record/record.hpp"

namespace hiwater {

struct CaseChoice {
  std::vector<Axis> replaced_axes;
  std::optional<std::string> filter;  ///< An extended regular expression, for their titles.
};

/// Of those that this program has registered. A case brings its baseline along. It throws if none
/// is left.
std::vector<PlannedCase> choose_cases(const CaseChoice& choice);

struct CaseRunOptions {
  CaseSettings settings;
  bool describes_setup = true;                 ///< Whether the record names its machine and commit.
  int rounds = 1;                              ///< How often to go through all cases.
  double threshold = default_turns_threshold;  ///< Against a baseline.
};

Record run_cases(const std::vector<PlannedCase>& cases, const CaseRunOptions& options,
                 const Feedback& feedback);

/// It fails if a case is worse than its baseline. It is unknown if one could not be judged, or none
/// has a baseline.
Gate gate_of_baselines(const Record& record);

}  // namespace hiwater
