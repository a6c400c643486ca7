#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "protocol/gpu_layout.hpp"
#include "record/profiles/allocations.hpp"

namespace hiwater {

/// Stacks whose memory is held until exit on purpose.
class Suppressions {
 public:
  /// Starts with the pools of the frameworks, and the handles of the vendors' libraries.
  Suppressions();

  /// One pattern a line, with `#` for comments.
  void add_file(const std::string& path);

  /// Why the stack's memory is retained, if a pattern is found in any frame's function, file or
  /// module. `repeats` is how many of its allocations one thread made in one context.
  std::optional<std::string> reason_for(const std::vector<StackFrame>& stack,
                                        std::int64_t repeats = 1) const;

  /// The pool that has made an allocation of the API's, if any has.
  trace::Pool pool_of(const std::vector<StackFrame>& stack) const;

  /// By the user's patterns alone.
  bool is_suppressed(const std::vector<StackFrame>& stack) const;

 private:
  struct Rule {
    std::string pattern;
    std::string reason;
    trace::Pool pool = trace::Pool::none;
    bool is_the_users = false;
  };

  std::vector<Rule> rules_;
};

}  // namespace hiwater
