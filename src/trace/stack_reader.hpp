#pragma once

#include <map>
#include <string>
#include <unordered_map>

#include "protocol/stack_layout.hpp"
#include "record/profiles/stack.hpp"
#include "trace/symbolizer.hpp"

namespace hiwater {

/// The content of a new file.
std::string empty_frame_tree();

/// The function of the frame that stands where some are missing.
constexpr const char* cut_frame = "(cut)";

/// Reads and names the stacks of a frame tree. A program with a stray pointer can write to that
/// file, so a stack that makes no sense is cut.
class StackReader {
 public:
  explicit StackReader(const std::string& folder);

  Stack stack_at(trace::Offset innermost_call);

  /// Its Python frames alone, which need no naming.
  Stack python_stack_at(trace::Offset innermost_call);

  /// The same in steps: its frames in the tree, and what each is. Inlined calls make several of
  /// one.
  std::vector<trace::Offset> entries_of(trace::Offset innermost_call) const;
  const Stack& frames_at(trace::Offset entry);
  bool is_python_at(trace::Offset entry) const;

  /// In nanoseconds, for each stack that has been sampled since the file was made.
  std::map<trace::Offset, std::int64_t> cpu_times() const;

  /// What the user should know of all of its stacks.
  std::vector<std::string> caveats() const;

 private:
  std::string_view content_at(trace::Offset entry) const;

  std::string bytes_;
  Symbolizer symbolizer_;
  std::unordered_map<trace::Offset, Stack> frames_;
  std::unordered_map<trace::Offset, std::string> modules_;
};

bool is_python(const StackFrame& frame);

/// Leaves out the outermost frames, of the C library's start of a program or a thread.
void drop_start_up(Stack& stack);

}  // namespace hiwater
