#pragma once

#include <optional>
#include <string>
#include <vector>

namespace hiwater {

/// A null-terminated array for exec, valid as long as `arguments` is.
std::vector<char*> exec_array(const std::vector<std::string>& arguments);

struct ProgramOutput {
  std::optional<int> exit_status;  ///< Nothing if it could not start, or was killed.
  std::string out;
  std::string err;  ///< Or why there is no exit status.
};

/// Runs a helper program to its end, with no input. No shell is involved.
ProgramOutput output_of(const std::vector<std::string>& arguments);

}  // namespace hiwater
