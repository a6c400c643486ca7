#include "trace/lines/parts.hpp"

#include <algorithm>
#include <map>

#include "trace/symbols/frame_origin.hpp"
#include "trace/symbols/python_paths.hpp"

namespace hiwater {
namespace {

/// Frames with names, outermost first.
using CallPath = std::vector<const StackFrame*>;

/// Under a Python line, only Python's frames have names that the user knows.
CallPath call_path_of(const Callees& callees) {
  using enum FrameOrigin;
  const std::span<const StackFrame> frames = callees.frames;
  const bool has_python = callees.is_line_python || std::ranges::any_of(frames, is_python);
  CallPath path;
  for (const StackFrame& frame : frames) {
    const bool is_named_native =
        !has_python && !frame.module.empty() && !frame.function.empty() &&
        !is_from(frame, {system_library, standard_library, interpreter, allocator, generated});
    if (is_python(frame) || is_named_native) path.push_back(&frame);
  }
  std::ranges::reverse(path);
  return path;
}

std::string qualified_name_of(const StackFrame& frame) {
  if (!frame.scope.empty()) return frame.scope + "." + frame.function;
  return frame.function.substr(0, frame.function.find('('));
}

/// Leaves out private and nested functions, and the wrappers that decorators add.
bool is_public(const StackFrame& frame) {
  const std::string& name = frame.function;
  const bool is_private = name.starts_with('_') && (name != "__init__" || frame.scope.empty());
  return !is_private && !name.starts_with('<') && !frame.scope.starts_with('_') &&
         frame.scope.find('<') == std::string::npos && !is_from(frame, {FrameOrigin::generated});
}

/// The frames that nearly all of the line's amount passes through, before its stacks fork.
CallPath trunk_of(const std::vector<CallPath>& paths, const std::vector<Callees>& stacks) {
  constexpr double min_branch_share = 0.05;
  double total = 0;
  for (const Callees& callees : stacks) total += callees.amount;
  std::vector<std::size_t> on_trunk(paths.size());
  for (std::size_t at = 0; at < paths.size(); ++at) on_trunk[at] = at;

  for (CallPath trunk;;) {
    struct Branch {
      double amount = 0;
      std::vector<std::size_t> stacks;
    };
    std::map<std::string, Branch> branches;
    for (const std::size_t at : on_trunk) {
      const bool has_ended = paths[at].size() == trunk.size();
      Branch& branch = branches[has_ended ? "" : qualified_name_of(*paths[at][trunk.size()])];
      branch.amount += stacks[at].amount;
      branch.stacks.push_back(at);
    }
    std::erase_if(branches,
                  [&](auto& entry) { return entry.second.amount < min_branch_share * total; });
    if (branches.size() != 1 || branches.contains("")) return trunk;
    on_trunk = std::move(branches.begin()->second.stacks);
    trunk.push_back(paths[on_trunk.front()][trunk.size()]);
  }
}

std::string part_of(CallPath path, const CallPath& trunk) {
  const auto is_same_function = [](const StackFrame* a, const StackFrame* b) {
    return a->function == b->function && a->scope == b->scope;
  };
  const auto fork = std::ranges::mismatch(path, trunk, is_same_function).in1;
  const std::string fork_file = fork == path.begin() ? "" : (*std::prev(fork))->file;
  path.erase(path.begin(), fork);
  std::erase_if(path, [](const StackFrame* frame) { return !is_public(*frame); });
  if (path.empty()) return {};

  auto part = std::ranges::find_if(path, [&](auto* frame) { return frame->file != fork_file; });
  if (part == path.end()) return qualified_name_of(*path.front());
  const auto delegates = [](const StackFrame& caller, const StackFrame& callee) {
    return caller.function == callee.function &&
           installed_package_of(caller.file) != installed_package_of(callee.file);
  };
  while (std::next(part) != path.end() && delegates(**part, **std::next(part))) ++part;
  return qualified_name_of(**part);
}

}  // namespace

std::vector<std::string> name_parts(const std::vector<Callees>& stacks) {
  std::vector<CallPath> paths;
  paths.reserve(stacks.size());
  for (const Callees& callees : stacks) paths.push_back(call_path_of(callees));
  const CallPath trunk = trunk_of(paths, stacks);
  std::vector<std::string> names;
  names.reserve(paths.size());
  for (CallPath& path : paths) names.push_back(part_of(std::move(path), trunk));
  return names;
}

bool calls_torch_module(const Stack& stack, std::size_t site) {
  // A lazy module makes its weights in its first call.
  if (std::ranges::count(stack, "initialize_parameters", &StackFrame::function) > 0) return false;
  return std::any_of(
      stack.begin(), stack.begin() + std::ptrdiff_t(site), [](const StackFrame& frame) {
        return frame.function == "_call_impl" && frame.file.ends_with("torch/nn/modules/module.py");
      });
}

std::string imported_module_in(const Stack& stack, std::size_t site) {
  bool is_importing = false;
  for (std::size_t at = site; at-- > 0;) {
    if (is_importing && stack[at].function == "<module>") return module_name_of(stack[at].file);
    is_importing = is_importing || stack[at].function == import_frame;
  }
  return is_importing ? "a module" : "";  // It is being read, or it is a native extension.
}

}  // namespace hiwater
