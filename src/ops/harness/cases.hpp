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
  std::optional<std::string> filter;  ///< An extended regular expression for case titles.
};

/// Selects among the cases that this program registered. A selected case's baseline is selected
/// too. Throws if no case is left.
std::vector<PlannedCase> choose_cases(const CaseChoice& choice);

struct CaseRunOptions {
  CaseSettings settings;
  bool describes_setup = true;  ///< Whether the record names its machine and commit.
  int rounds = 1;               ///< How often to go through all cases.
  double threshold = default_function_threshold;  ///< For verdicts against a baseline.
};

Record run_cases(const std::vector<PlannedCase>& cases, const CaseRunOptions& options,
                 const Feedback& feedback);

/// Failed if a case is worse than its baseline. Unknown if a case could not be judged, or if no
/// case has a baseline.
Gate gate_of_baselines(const Record& record);

}  // namespace hiwater
