#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

namespace hiwater {

/// An empty string, or a line of 0, means unknown.
struct StackFrame {
  std::string function;
  std::string file;
  int line = 0;
  std::string module;
  std::uint64_t address = 0;  ///< Within the module.
  /// The class or function that a Python function is defined in. It is not stored in records.
  std::string scope;
};

/// The innermost frame first.
using Stack = std::vector<StackFrame>;

/// Interns call stacks in a prefix tree, so that each stack is one node number. Frames are equal if
/// their function, file and line are, regardless of address. Frames without a line are compared by
/// module and offset too.
class StackTree {
 public:
  using Node = std::uint32_t;
  static constexpr Node empty_stack = 0;

  /// With `by_address`, frames are equal only if all their fields are, so each stack is kept
  /// exactly.
  enum class Equality { by_line, by_address };
  explicit StackTree(Equality equality = Equality::by_line) : equality_(equality) {}

  Node intern(const Stack& stack);
  Stack stack_at(Node node) const;

  std::size_t frame_count() const { return frames_.size(); }

 private:
  using Call = std::pair<Node, std::uint32_t>;  // A caller, and the frame that it calls.

  std::uint32_t intern(const StackFrame& frame);

  Equality equality_;
  std::vector<StackFrame> frames_;
  std::unordered_map<std::string, std::uint32_t> frame_by_text_;
  std::vector<Call> calls_;  // The call of node n is at index n - 1.
  std::map<Call, Node> node_by_call_;
};

}  // namespace hiwater
