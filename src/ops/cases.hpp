#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bench/cases.hpp"
#include "ops/feedback.hpp"
#include "record/record.hpp"

namespace hiwater {

struct CaseChoice {
  std::vector<Axis> replaced_axes;
  std::optional<std::string> filter;  ///< An extended regular expression, for their titles.
};

/// Of those that this program has registered. It throws if none is left.
std::vector<PlannedCase> choose_cases(const CaseChoice& choice);

struct CaseRunOptions {
  CaseSettings settings;
  bool describes_setup = true;  ///< Whether the record names its machine and commit.
};

Record run_cases(const std::vector<PlannedCase>& cases, const CaseRunOptions& options,
                 const Feedback& feedback);

}  // namespace hiwater
