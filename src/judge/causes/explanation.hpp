#pragma once

#include <optional>
#include <string>
#include <vector>

#include "record/profiles/stack.hpp"

namespace hiwater {

/// A suffix for the function name of a frame whose line exists only in the base.
constexpr std::string_view removed_mark = " (removed)";

/// One call stack's cost on each side. Line numbers are the new side's, and the paths of the
/// repository's files are relative to its root.
struct StackChange {
  std::string kind;
  Stack stack;
  double base = 0;
  double value = 0;

  double rise() const { return value - base; }
};

/// One source line's cost, summed over its stacks. `stack` starts at the line, and follows the
/// callers through which the cost changed most.
struct LineChange : StackChange {
  std::string source;
  bool is_in_tree = false;
  std::optional<bool> is_touched;             ///< Whether the diff wrote this line, if known.
  std::optional<std::size_t> touched_caller;  ///< The nearest touched caller, in `stack`.
};

/// The lines behind a rise. Each list has the largest change first.
struct Explanation {
  const char* unit = "";
  std::vector<LineChange> causes;
  std::vector<LineChange> moved;  ///< Lines that only grew by what other lines lost.
  std::vector<LineChange> shrunk;
  std::vector<StackChange> stacks;
  double share = 0;  ///< The fraction of the change that `causes` (for a fall, `shrunk`) explain.
  std::string note;
  std::string file_url_prefix;  ///< Followed by a file's path, gives its web page. May be empty.
};

}  // namespace hiwater
