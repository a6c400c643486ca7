#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include "hiwater/error.hpp"

namespace hiwater {

struct InputWasUsedUp : Error {
  using Error::Error;
};

/// Gives every run of a command the same standard input, or refuses to go on. A file is rewound.
/// A pipe cannot be, and is not read ahead either, since it may belong to a loop in the caller's
/// shell. So a pipe is fine for as long as no run takes anything from it.
class RepeatedInput {
 public:
  /// Before the first run.
  RepeatedInput();

  /// Before each further run. Throws if an earlier one has read from a pipe.
  void restore();

 private:
  struct PipeContents {
    int bytes = 0;
    std::string start;
    bool has_ended = false;
  };

  static PipeContents look_into_pipe();

  off_t file_offset_;
  std::optional<PipeContents> pipe_;
};

}  // namespace hiwater
