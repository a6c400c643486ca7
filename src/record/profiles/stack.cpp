#include "record/profiles/stack.hpp"

#include <fmt/format.h>

namespace hiwater {

std::uint32_t StackTree::intern(const StackFrame& frame) {
  const std::string text = frame.line > 0 && equality_ == Equality::by_line
                               ? fmt::format("{}\n{}:{}", frame.function, frame.file, frame.line)
                               : fmt::format("{}\n{}:{}\n{}+{}", frame.function, frame.file,
                                             frame.line, frame.module, frame.address);
  const auto [entry, is_new] = frame_by_text_.try_emplace(text, frames_.size());
  if (is_new) frames_.push_back(frame);
  return entry->second;
}

StackTree::Node StackTree::intern(const Stack& stack) {
  Node node = empty_stack;
  for (std::size_t depth = stack.size(); depth > 0; --depth) {
    const Call call{node, intern(stack[depth - 1])};
    const auto [entry, is_new] = node_by_call_.try_emplace(call, calls_.size() + 1);
    if (is_new) calls_.push_back(call);
    node = entry->second;
  }
  return node;
}

Stack StackTree::stack_at(Node node) const {
  Stack stack;
  for (; node != empty_stack; node = calls_[node - 1].first)
    stack.push_back(frames_[calls_[node - 1].second]);
  return stack;
}

}  // namespace hiwater
