#pragma once

#include <cstdlib>
#include <optional>
#include <string>

namespace hiwater {

/// Unset and empty differ: an empty CUDA_VISIBLE_DEVICES hides every device.
inline std::optional<std::string> environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value ? std::optional<std::string>(value) : std::nullopt;
}

}  // namespace hiwater
