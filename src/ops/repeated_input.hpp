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

/// For those who give their commands no input.
bool has_input_waiting();
constexpr const char* input_is_not_passed_on =
    "standard input is not passed on; if the command needs it, redirect a file within the command";

}  // namespace hiwater
