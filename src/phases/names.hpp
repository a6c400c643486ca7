#pragma once

// Normalises phase names, and maps them to nodes of the phase table.
//
// A number in a name may be a counter, as in "step 17", or a part of the name, as in "layer 2".
// Only the whole run tells which, so each numbered name gets a node of its own, and the report
// merges the counters. A *family* is the names that differ only in their numbers. Once it has too
// many, the rest of them share the family's node.

#include <string_view>

#include "phases/phase_table.hpp"

namespace hiwater::phases {

/// Digits after a letter, as in "conv2", are kept until there are more such names than this.
constexpr std::uint32_t max_names_with_digits = 100;

/// A family with more names than this is taken to be a counter.
constexpr std::uint32_t max_family_members = 128;

/// Which numbers to remove: none, only those that are not part of a word, or all.
enum class Numbers { none, standalone, all };

/// Removes numbers, and always hashes, addresses and UUIDs.
Name folded(std::string_view name, Numbers numbers);

/// Finds or creates the node for the name. Returns `no_node` if the table is full or the
/// nesting is too deep.
NodeId node_for(PhaseTable& table, NodeId parent, std::string_view name);

}  // namespace hiwater::phases
