#pragma once

// The answer of a bisection.

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "judge/comparison.hpp"

namespace hiwater {

struct Suspect {
  std::string commit;
  std::string subject;
  double probability = 0;
};

/// One step, and the commits that may have made it.
struct Culprit {
  std::vector<Suspect> suspects;  ///< The likeliest first.
  bool is_pinned = false;         ///< To the first of them.
  Comparison comparison;          ///< Of the commits on its two sides.
  std::string merge;              ///< The commit that brought it in from a branch, if one did.

  /// The commit after it ran out of time or memory.
  bool is_a_death() const { return comparison.verdicts.empty() && !comparison.failed.empty(); }
};

struct BisectionAnswer {
  Comparison ends;
  std::optional<Subject> subject;  ///< What was followed.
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
