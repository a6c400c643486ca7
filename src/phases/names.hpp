#pragma once

// Normalises phase names, and maps them to nodes of the phase table.

#include <string_view>

#include "phases/phase_table.hpp"

namespace hiwater::phases {

/// Digits after a letter, as in "conv2", are kept until there are more such names than this.
constexpr std::uint32_t max_names_with_digits = 100;

/// Which numbers to remove: only those that are not part of a word, or all.
enum class Numbers { standalone, all };

/// Removes numbers, hashes and UUIDs, so that "step 17" and "step 18" are one phase.
Name folded(std::string_view name, Numbers numbers);

/// Finds or creates the node for the folded name. Returns `no_node` if the table is full or the
/// nesting is too deep.
NodeId node_for(PhaseTable& table, NodeId parent, std::string_view name);

}  // namespace hiwater::phases
