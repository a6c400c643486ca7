#pragma once

#include <map>
#include <optional>

#include "record/profiles/stack.hpp"

namespace hiwater {

/// Without the allocator, the start-up code and Python's import machinery, and with short names.
Stack for_reading(Stack stack);

/// PyTorch runs a GPU's backward pass in threads of its own, which have no Python frames. Such a
/// stack gets an outermost frame of this name, which is then its site.
constexpr const char* backward_pass = "the backward pass";
void name_a_backward_pass(Stack& stack);

/// For a site that has no line, what is going on there, such as "MmBackward0". Mostly nothing.
std::string words_for(const StackFrame& site, const Stack& stack);

/// How well a frame names a stack, from the worst to the best.
enum class FrameCategory {
  none,
  runtime,
  unnamed,
  library,
  python_library,
  command_line,
  named,
  named_by_us,
  own
};
FrameCategory category_of(const StackFrame& frame);

/// The frame that a stack is best named by: the innermost of the user's own code, or else of the
/// next best sort. Nothing for an empty stack.
std::optional<std::size_t> site_in(const Stack& stack);

/// The text of lines, from files as they are now.
class SourceLines {
 public:
  /// Empty if it cannot be read.
  std::string text_at(const StackFrame& frame);

 private:
  std::map<std::string, std::string> files_;
};

}  // namespace hiwater
