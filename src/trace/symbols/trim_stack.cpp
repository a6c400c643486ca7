#include "trace/symbols/trim_stack.hpp"

#include <algorithm>

#include "trace/symbols/frame_origin.hpp"

namespace hiwater {
namespace {

/// Elides the template arguments and parameters of a long name: "std::vector<…>::resize()".
std::string abbreviate(std::string name) {
  if (name.size() < 80) return name;
  std::string kept;
  int depth = 0;
  for (const char letter : name) {
    const bool closes = (letter == '>' || letter == ')') && depth > 0;
    if (closes) --depth;
    if (closes && depth == 0 && kept.back() != '(') kept += "…";
    if (depth == 0) kept += letter;
    if (letter == '<' || letter == '(') ++depth;
  }
  return kept;
}

}  // namespace

void drop_start_up(Stack& stack) {
  const auto is_start_up = [](const StackFrame& frame) {
    return frame.function == "_start" || is_from(frame, {FrameOrigin::system_library});
  };
  // A stripped program's `_start` has no name. In glibc 2.28 for Arm it has no unwind table either,
  // so the stack seems cut beyond it.
  for (const std::size_t beyond : {1, 2}) {
    if (stack.size() > beyond + 1 &&
        stack[stack.size() - beyond - 1].function.starts_with("__libc_start_main"))
      stack.resize(stack.size() - beyond);
  }
  while (stack.size() > 1 && is_start_up(stack.back())) stack.pop_back();
}

Stack simplify_for_display(Stack stack) {
  std::erase_if(stack,
                [](const StackFrame& frame) { return is_from(frame, {FrameOrigin::profiler}); });
  while (stack.size() > 1 && is_from(stack.front(), {FrameOrigin::operator_new}))
    stack.erase(stack.begin());
  drop_start_up(stack);
  if (const auto pool = std::ranges::find(stack, thread_pool_frame, &StackFrame::function);
      pool != stack.end()) {
    auto first = pool;
    while (first != stack.begin() && is_from(*std::prev(first), {FrameOrigin::system_library}))
      --first;
    stack.erase(first, pool);
  }
  for (StackFrame& frame : stack) {
    if (is_from(frame, {FrameOrigin::python_import})) frame = {import_frame};
    frame.function = abbreviate(std::move(frame.function));
    // Without line numbers, calls from one function merge into one frame, as do all calls from an
    // installed library that has no symbols.
    if (frame.line == 0 && (!frame.function.empty() || is_from(frame, {FrameOrigin::installed})))
      frame.address = 0;
  }
  const auto is_repeated = [](const StackFrame& a, const StackFrame& b) {
    const bool is_same_library = a.module == b.module && a.function.empty() && b.function.empty() &&
                                 a.address + b.address == 0;
    const bool is_placeholder = a.function == import_frame || a.function == cut_frame;
    return is_same_library || (is_placeholder && a.function == b.function);
  };
  stack.erase(std::unique(stack.begin(), stack.end(), is_repeated), stack.end());
  return stack;
}

Stack user_frames_of(Stack stack) {
  const auto is_runtime = [](const StackFrame& frame) {
    return !is_python(frame) && is_from(frame, {FrameOrigin::gpu_runtime, FrameOrigin::profiler});
  };
  // Erase through the outermost runtime frame, since another tool's layer may lie between two.
  stack.erase(stack.begin(), std::find_if(stack.rbegin(), stack.rend(), is_runtime).base());
  std::erase_if(stack,
                [](const StackFrame& frame) { return is_from(frame, {FrameOrigin::profiler}); });
  if (std::any_of(stack.begin(), stack.end(), is_python)) {
    std::erase_if(stack, [](const StackFrame& frame) {
      return is_from(frame, {FrameOrigin::interpreter, FrameOrigin::foreign_call});
    });
    // Inner frames with no line, such as a stripped binding's, add nothing to the Python line.
    stack.erase(stack.begin(),
                std::find_if(stack.begin(), stack.end(), [](auto& f) { return f.line > 0; }));
  }
  drop_start_up(stack);
  return stack;
}

}  // namespace hiwater
