#pragma once

#include <string>
#include <unordered_map>

#include "protocol/stack_layout.hpp"
#include "record/profiles/stack.hpp"
#include "trace/symbols/frame_origin.hpp"
#include "trace/symbols/symbolizer.hpp"
#include "trace/symbols/trim_stack.hpp"

namespace hiwater {

/// The initial content of the frame tree, the file in which traced processes store their stacks.
std::string empty_frame_tree();

/// Reads and symbolizes the stacks of a frame tree (protocol/stack_layout.hpp). A program with a
/// stray pointer can corrupt that file, so an invalid stack is truncated.
class StackReader {
 public:
  explicit StackReader(const std::string& folder);

  Stack stack_at(trace::Offset innermost_call);

  /// Only the stack's Python frames, which need no symbolizing.
  Stack python_stack_at(trace::Offset innermost_call);

  /// `stack_at` in two steps: list the frames' offsets, innermost first, then symbolize each
  /// offset. One offset gives several frames where calls were inlined.
  std::vector<trace::Offset> frame_offsets_of(trace::Offset innermost_call) const;
  const Stack& frames_at(trace::Offset entry);
  bool is_python_at(trace::Offset entry) const;

  /// Warnings that apply to every stack.
  std::vector<std::string> caveats() const;

 private:
  std::string_view content_at(trace::Offset entry) const;

  std::string bytes_;
  Symbolizer symbolizer_;
  std::unordered_map<trace::Offset, Stack> frames_;
  std::unordered_map<trace::Offset, std::string> modules_;
};

}  // namespace hiwater
