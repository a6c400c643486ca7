#include "trace/lines/site.hpp"

#include <algorithm>

#include "trace/symbols/frame_origin.hpp"

namespace hiwater {

FrameCategory category_of(const StackFrame& frame) {
  using enum FrameOrigin;
  if (frame.function == cut_frame) return FrameCategory::none;
  if (frame.function == backward_pass) return FrameCategory::synthetic;
  if (is_python(frame)) {
    if (frame.file == "<string>" || frame.file == "<stdin>") return FrameCategory::command_line;
    const bool is_launcher =
        frame.file.find("/bin/") != std::string::npos && !frame.file.ends_with(".py");
    if (is_from(frame, {python_frozen}) || is_launcher) return FrameCategory::library;
    return is_from(frame, {installed}) ? FrameCategory::python_library : FrameCategory::own;
  }
  if (is_from(frame, {system_library, loader, standard_library, interpreter}))
    return FrameCategory::runtime;
  if (frame.function.empty() && frame.line == 0) return FrameCategory::unnamed;
  if (is_from(frame, {installed})) return FrameCategory::library;
  return frame.line > 0 ? FrameCategory::own : FrameCategory::symbol_only;
}

void mark_backward_pass(Stack& stack) {
  const auto is_autograd_engine = [](const StackFrame& frame) {
    return frame.function.starts_with("torch::autograd::Engine::thread_");
  };
  if (std::ranges::any_of(stack, is_autograd_engine) && std::ranges::none_of(stack, is_python))
    stack.push_back({backward_pass});
}

std::string describe_site(const StackFrame& site, const Stack& stack, bool has_unknown_python) {
  if (site.function == "Py_BytesMain")
    return has_unknown_python ? "Python code whose lines cannot be read"
                              : "starting and ending Python";
  if (site.function != backward_pass) return {};
  std::string outermost;
  for (const StackFrame& frame : stack) {
    const std::size_t end = frame.function.find("::apply(");
    if (end == std::string::npos || !frame.function.starts_with("torch::autograd::")) continue;
    const std::size_t start = frame.function.rfind(':', end - 1) + 1;
    outermost = frame.function.substr(start, end - start);
  }
  return outermost;
}

std::optional<std::size_t> site_in(const Stack& stack) {
  const bool has_python = std::any_of(stack.begin(), stack.end(), is_python);
  std::optional<std::size_t> site;
  FrameCategory best = FrameCategory::none;
  for (std::size_t at = 0; at < stack.size() && best != FrameCategory::own; ++at) {
    FrameCategory category = category_of(stack[at]);
    // Under Python, native code with no line numbers is unlikely to be the user's. Nor is the
    // "<string>" of generated code, or of the code that starts a spawned worker.
    if (category == FrameCategory::symbol_only && has_python) category = FrameCategory::library;
    if (category == FrameCategory::command_line) {
      const bool starts_a_worker = at > 0 && stack[at - 1].function == "spawn_main";
      if (starts_a_worker || stack.back().file != stack[at].file) category = FrameCategory::library;
    }
    // If all frames are a runtime's, as when Python starts, the outermost is the most informative.
    if (category < best || (category == best && category != FrameCategory::runtime)) continue;
    best = category;
    site = at;
  }
  return site;
}

}  // namespace hiwater
