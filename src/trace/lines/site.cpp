#include "trace/lines/site.hpp"

#include <algorithm>

#include "trace/symbols/python_paths.hpp"

namespace hiwater {
namespace {

FrameCategory default_category_of(const StackFrame& frame) {
  using enum FrameOrigin;
  if (frame.function == backward_pass) return FrameCategory::synthetic;
  if (frame.file.empty() && frame.module.empty()) return FrameCategory::none;
  if (is_python(frame)) {
    if (frame.file == "<string>" || frame.file == "<stdin>") return FrameCategory::command_line;
    if (is_from(frame, {generated})) return FrameCategory::helper;
    const bool is_launcher =
        frame.file.find("/bin/") != std::string::npos && !frame.file.ends_with(".py");
    if (is_from(frame, {python_frozen}) || is_launcher) return FrameCategory::library;
    return is_from(frame, {installed}) ? FrameCategory::python_library : FrameCategory::own;
  }
  if (is_from(frame, {system_library, loader, standard_library, interpreter}))
    return FrameCategory::runtime;
  // With `linetrace` or `#line`, Cython's C functions have the lines of the user's .pyx file.
  if (is_from(frame, {allocator, generated}) && !frame.file.ends_with(".pyx"))
    return FrameCategory::helper;
  if (frame.function.empty() && frame.line == 0) return FrameCategory::unnamed;
  if (is_from(frame, {installed})) return FrameCategory::library;
  return frame.line > 0 ? FrameCategory::own : FrameCategory::symbol_only;
}

bool matches_any(const StackFrame& frame, const std::vector<std::string>& patterns) {
  return std::ranges::any_of(
      patterns, [&](const std::string& pattern) { return matches_user_pattern(frame, pattern); });
}

/// `torch.compile` rewrites a function to call this. The rewritten code has no line but the
/// `def`'s, so the function's caller tells more.
bool is_compiled_graph_entry(const StackFrame& frame) {
  return frame.function == "_fn" && frame.file.ends_with("torch/_dynamo/eval_frame.py");
}

/// The outermost installed package, which is what the command or the thread was started with.
std::string_view launched_package_of(const Stack& stack) {
  const auto outermost = std::find_if(stack.rbegin(), stack.rend(), [](const StackFrame& frame) {
    return !installed_package_of(frame.file).empty();
  });
  return outermost == stack.rend() ? std::string_view() : installed_package_of(outermost->file);
}

}  // namespace

FrameCategory category_of(const StackFrame& frame, const OwnCodePatterns& patterns) {
  const FrameCategory category = default_category_of(frame);
  if (matches_any(frame, patterns.not_own)) return std::min(category, FrameCategory::helper);
  const bool is_code = category != FrameCategory::none;
  return is_code && matches_any(frame, patterns.own) ? FrameCategory::own : category;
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

std::optional<std::size_t> site_in(const Stack& stack, const OwnCodePatterns& patterns) {
  const bool has_python = std::any_of(stack.begin(), stack.end(), is_python);
  const std::string_view launched = launched_package_of(stack);
  std::optional<std::size_t> site;
  FrameCategory best = FrameCategory::none;
  const StackFrame* inner_python = nullptr;
  for (std::size_t at = 0; at < stack.size() && best != FrameCategory::own; ++at) {
    FrameCategory category = category_of(stack[at], patterns);
    if (category == FrameCategory::python_library && !launched.empty() &&
        installed_package_of(stack[at].file) == launched)
      category = FrameCategory::launched;
    if (inner_python && is_compiled_graph_entry(*inner_python))
      category = std::min(category, FrameCategory::helper);
    if (is_python(stack[at])) inner_python = &stack[at];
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
