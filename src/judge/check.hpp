#pragma once

#include <set>
#include <string>
#include <vector>

#include "judge/comparison.hpp"

namespace hiwater {

/// Where the newest results stand in the project.
struct CheckContext {
  double threshold = default_threshold;
  bool is_on_base_branch = true;
  std::set<std::string> accepted;  ///< The commits whose figures the user has declared as intended.
};

/// Holds new results against the history before them. `history` ends with the records of `newest`,
/// as one state of each machine that they are from.
Comparison check_newest(const History& history, const std::vector<Record>& newest,
                        const CheckContext& context);

/// The same for the latest commit of a history, on every machine that has it.
Comparison check_last_states(const History& whole, const CheckContext& context);

}  // namespace hiwater
