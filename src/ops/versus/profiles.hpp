#pragma once

#include "judge/causes/causes.hpp"
#include "ops/versus/sides.hpp"

namespace hiwater {

struct ProfilingRequest {
  ComparedWork& work;
  std::vector<Side> sides;
  CodeChange change;
  Outcome outcome = Outcome::worse;  ///< Which verdicts to explain.
  /// Lets the caller add details to each explanation, such as source text and links.
  std::function<void(Explanation&)> annotate = [](Explanation&) {};
};

/// Profiles the sides in extra runs, until the verdicts are explained or time is up.
void add_causes(Comparison& comparison, const ProfilingRequest& request,
                const VersusOptions& options, const Feedback& feedback);

}  // namespace hiwater
