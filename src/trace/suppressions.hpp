#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "protocol/gpu_layout.hpp"
#include "record/profiles/allocations.hpp"

namespace hiwater {

/// Patterns for the stacks whose memory is held until exit on purpose, and so is not a leak.
class Suppressions {
 public:
  /// Starts with the pools of the frameworks, and the handles of the vendors' libraries.
  Suppressions();

  /// One pattern a line, with `#` for comments.
  void add_file(const std::string& path);

  /// Why the stack's memory is retained, if a pattern is found in any frame's function, file or
  /// module. `repeats` is how many of its allocations one thread made in one context.
  std::optional<std::string> reason_for(const std::vector<StackFrame>& stack,
                                        std::int64_t repeats = 1,
                                        trace::PoolSettings settings = {}) const;

  /// The pool that made a GPU API allocation with this stack, or `none`.
  trace::Pool pool_of(const std::vector<StackFrame>& stack) const;

  /// Whether one of the user's patterns matches. Built-in patterns are ignored.
  bool is_suppressed(const std::vector<StackFrame>& stack) const;

 private:
  struct Rule {
    std::string pattern;
    std::string reason;
    trace::Pool pool = trace::Pool::none;
    bool is_user_defined = false;
  };

  std::vector<Rule> rules_;
};

}  // namespace hiwater
