#pragma once

#include <optional>
#include <string>

namespace hiwater {

/// If this process runs under seccomp filters, and a child survives the less common system calls
/// that the injected libraries make: the name of the file that tells them so. See
/// seccomp_filters.hpp.
std::optional<std::string> file_for_harmless_filters();

}  // namespace hiwater
