#pragma once

#include <sys/types.h>

#include <map>
#include <string>
#include <vector>

#include "hiwater/error.hpp"

namespace hiwater {

struct InputWasUsedUp : Error {
  using Error::Error;
};

/// Gives every run of a command the same input, or refuses to go on. A file is rewound.
/// A pipe cannot be, and is not read ahead either, since it may belong to a loop in the caller's
/// shell. So a pipe is fine for as long as no run takes anything from it.
class RepeatedInput {
 public:
  /// Before the first run. Beside standard input, it watches the pipes that a shell's `<(…)` has
  /// put among the arguments.
  explicit RepeatedInput(const std::vector<std::string>& arguments);

  /// Before each further run. Throws if an earlier one has read from a pipe.
  void restore();

 private:
  struct PipeContents {
    int bytes = 0;
    std::string start;
    bool has_ended = false;
  };

  static PipeContents look_into(int pipe);
  void watch(int descriptor);

  off_t file_offset_;
  std::map<int, PipeContents> pipes_;
};

/// Whether standard input is a file or a pipe with something in it. A command whose output is not
/// shown gets only such input: it would wait for ever on a terminal, or on the idle pipe of a CI
/// job.
bool has_input_waiting();

}  // namespace hiwater
