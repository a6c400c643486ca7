#pragma once

#include <string_view>

#include "phases/phase_table.hpp"

namespace hiwater::phases {

/// A number that follows a letter may be part of a name, as in "conv2". It is taken for one until
/// there are more such names than this.
constexpr std::uint32_t most_names_with_digits = 100;

enum class Numbers { apart, all };

/// Without its numbers, so that "step 17" and "step 18" are one phase.
Name folded(std::string_view name, Numbers numbers);

/// The node of that name, once folded. It is made if need be, unless the board is full or it is too
/// deep.
NodeId node_for(PhaseTable& board, NodeId parent, std::string_view name);

}  // namespace hiwater::phases
