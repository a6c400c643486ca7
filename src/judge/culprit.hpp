#pragma once

// The result of `hiwater bisect`.

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "judge/comparison.hpp"

namespace hiwater {

struct Suspect {
  std::string commit;
  std::string subject;  ///< The first line of the commit message.
  double probability = 0;
};

/// One step, and the commits that may have made it.
struct Culprit {
  std::vector<Suspect> suspects;  ///< The likeliest first.
  bool is_pinned = false;         ///< The step was narrowed down to the first suspect.
  Comparison comparison;          ///< Between the commits just before and after the step.
  std::string merge;              ///< The merge commit that brought the step in, if any.

  /// Whether the commit after the step timed out or ran out of memory.
  bool ran_out_of_resources() const {
    return comparison.verdicts.empty() && !comparison.failed.empty();
  }
};

struct BisectionAnswer {
  Comparison ends;                 ///< BAD against GOOD.
  std::optional<Subject> subject;  ///< The case and metric that were bisected.
  std::vector<Culprit> steps;      ///< In the order of their commits.
  std::vector<UnjudgedCase> skipped;
  std::vector<std::string> notes;
  std::size_t commits = 0;
  std::size_t builds = 0;
  bool was_interrupted = false;

  bool is_pinned() const {
    return !steps.empty() && std::ranges::all_of(steps, &Culprit::is_pinned);
  }
};

}  // namespace hiwater
