#pragma once

#include "ops/versus/compared_work.hpp"

namespace hiwater {

// Each function runs paired rounds, and compares every other side with the first.

/// Judges each command by its process tree's own time and memory.
Comparison compare_commands(ComparedWork& work, const std::vector<Side>& sides,
                            const VersusOptions& options, const Feedback& feedback);

/// Judges the benchmark cases of exactly two sides. A failing case is listed, and is no error.
Comparison compare_cases(ComparedWork& work, const std::vector<Side>& sides,
                         const VersusOptions& options, const Feedback& feedback);

inline Comparison compare_sides(ComparedWork& work, const std::vector<Side>& sides,
                                const VersusOptions& options, const Feedback& feedback) {
  const bool is_whole_command = work.kind() == ComparedWork::Kind::command;
  return (is_whole_command ? compare_commands : compare_cases)(work, sides, options, feedback);
}

}  // namespace hiwater
