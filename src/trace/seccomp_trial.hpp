#pragma once

#include <optional>
#include <string>

namespace hiwater {

/// Under seccomp filters, tries the injected libraries' less common system calls in a child
/// process. If the child survives, returns the name of the marker file that tells the libraries
/// that the filters are safe. See protocol/seccomp_filters.hpp.
std::optional<std::string> seccomp_marker_file();

}  // namespace hiwater
