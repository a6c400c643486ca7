#pragma once

#include <sys/types.h>

#include <map>
#include <string>
#include <vector>

#include "hiwater/error.hpp"

namespace hiwater {

struct InputConsumed : Error {
  using Error::Error;
};

/// Ensures that every run of a command gets the same input. A file is rewound. A pipe cannot be
/// rewound, and is not buffered either, because its data may be meant for a loop in the caller's
/// shell. So a pipe is allowed only as long as no run reads from it.
class RepeatedInput {
 public:
  /// Construct before the first run. Watches standard input, and the pipes that process
  /// substitution, `<(…)`, has put among the arguments.
  explicit RepeatedInput(const std::vector<std::string>& arguments);

  /// Call before each later run. Rewinds a file, and throws if an earlier run read from a pipe.
  void restore();

 private:
  struct PipeContents {
    int bytes = 0;
    std::string start;
    bool has_ended = false;
  };

  static PipeContents peek(int pipe);
  void watch(int descriptor);

  off_t file_offset_;
  std::map<int, PipeContents> pipes_;
};

}  // namespace hiwater
