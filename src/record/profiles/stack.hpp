#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

namespace hiwater {

/// Empty text, and a line of 0, are unknown.
struct StackFrame {
  std::string function;
  std::string file;
  int line = 0;
  std::string module;
  std::uint64_t address = 0;  ///< Within the module.
};

/// The innermost frame first.
using Stack = std::vector<StackFrame>;

/// Stacks that share their frames and their outer parts, so that each is one number. Frames are
/// the same if they read the same, wherever in memory their code lay.
class StackTree {
 public:
  using Node = std::uint32_t;
  static constexpr Node empty_stack = 0;

  Node intern(const Stack& stack);
  Stack stack_at(Node node) const;

  std::size_t frame_count() const { return frames_.size(); }

 private:
  using Call = std::pair<Node, std::uint32_t>;  // A caller, and the frame that it calls.

  std::uint32_t intern(const StackFrame& frame);

  std::vector<StackFrame> frames_;
  std::unordered_map<std::string, std::uint32_t> frame_by_text_;
  std::vector<Call> calls_;  // That of node n is at n - 1.
  std::map<Call, Node> node_by_call_;
};

}  // namespace hiwater
