#pragma once

#include <string>
#include <vector>

#include "phases/phase_table.hpp"

namespace hiwater {

/// The names under which sibling nodes are reported, in the same order. Nodes with one name are one
/// phase. A family's numbers are dropped if they are a counter: they count up, and each comes once.
/// The nodes must be in the order of their creation.
std::vector<std::string> display_names_of(const phases::PhaseTable& table,
                                          const std::vector<phases::NodeId>& siblings);

}  // namespace hiwater
