#pragma once

#include <vector>

#include "judge/check_context.hpp"
#include "judge/comparison.hpp"

namespace hiwater {

/// Holds new results against the history before them. `history` ends with the records of `newest`,
/// as one state of each machine that they are from.
Comparison check_newest(const History& history, const std::vector<Record>& newest,
                        CheckContext context);

/// The same for the latest commit of a history, on every machine that has it.
Comparison check_last_states(const History& whole, const CheckContext& context);

}  // namespace hiwater
