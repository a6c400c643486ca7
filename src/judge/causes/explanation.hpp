#pragma once

#include <optional>
#include <string>
#include <vector>

#include "record/profiles/stack.hpp"

namespace hiwater {

/// Ends the function's name in a frame whose line only the base has.
constexpr std::string_view removed_mark = " (removed)";

/// What one stack took on each side. Its lines are the new side's, and the repository's files are
/// named from its root.
struct StackChange {
  std::string kind;
  Stack stack;
  double base = 0;
  double value = 0;

  double rise() const { return value - base; }
};

/// The figures are of all calls of a line. The stack starts at it, and is the one that changed
/// most.
struct LineChange : StackChange {
  std::string source;
  bool is_in_tree = false;
  std::optional<bool> is_touched;             ///< By the change, if that is known.
  std::optional<std::size_t> touched_caller;  ///< In the stack.
};

/// Where a rise comes from. Each list has the largest change first.
struct Explanation {
  const char* unit = "";
  std::vector<LineChange> causes;
  std::vector<LineChange> moved;  ///< They grew by what others lost.
  std::vector<LineChange> shrunk;
  std::vector<StackChange> stacks;
  double share = 0;  ///< Of the whole change, that the lines which go its way add up to.
  std::string note;
  std::string file_page;  ///< What comes before a file in the address of its web page, if known.
};

}  // namespace hiwater
