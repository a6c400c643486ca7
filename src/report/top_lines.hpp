#pragma once

// Chooses and groups the lines that a table shows.

#include "report/profile_lines.hpp"

namespace hiwater {

/// Keeps up to `max_lines` lines that have 1% of the total or more, and every growing line. Source
/// lines come first. All other lines are summed into a last entry, "the rest".
///
/// What a line has freed is added to what it holds, and imports are folded into one entry. Only
/// that entry, and a line that dominates the table or is growing, keep their largest `parts`.
std::vector<ProfileLine> top_lines(std::vector<ProfileLine> lines, std::size_t max_lines);

}  // namespace hiwater
