#pragma once

#include <optional>
#include <string>
#include <vector>

namespace hiwater {

/// A null-terminated array for exec, valid as long as `arguments` is.
std::vector<char*> exec_array(const std::vector<std::string>& arguments);

/// What a helper program prints, or nothing if it is missing or fails. No shell is involved.
std::optional<std::string> output_of(const std::vector<std::string>& arguments);

}  // namespace hiwater
