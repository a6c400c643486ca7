#pragma once

#include <optional>
#include <string>
#include <vector>

#include "record/allocations.hpp"

namespace hiwater {

/// Stacks whose memory is held until exit on purpose.
class Suppressions {
 public:
  /// Starts with the pools of PyTorch, CuPy and RMM.
  Suppressions();

  /// One pattern a line, with `#` for comments.
  void add_file(const std::string& path);

  /// Why the stack's memory is retained, if a pattern is found in any frame's function, file or
  /// module.
  std::optional<std::string> reason_for(const std::vector<StackFrame>& stack) const;

 private:
  struct Rule {
    std::string pattern;
    std::string reason;
  };

  std::vector<Rule> rules_;
};

}  // namespace hiwater
