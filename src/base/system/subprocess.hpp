#pragma once

#include <optional>
#include <string>
#include <vector>

namespace hiwater {

/// A null-terminated array for exec, valid as long as `arguments` is.
std::vector<char*> exec_array(const std::vector<std::string>& arguments);

struct ProgramOutput {
  std::optional<int> exit_status;  ///< Nullopt if the program could not start, or was killed.
  std::string out;
  std::string err;  ///< Standard error, or the reason why there is no exit status.
};

/// Runs a helper program without a shell and with no input, waits for it, and returns its output.
ProgramOutput output_of(const std::vector<std::string>& arguments);

}  // namespace hiwater
