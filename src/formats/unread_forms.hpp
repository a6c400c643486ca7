#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "hiwater/error.hpp"

namespace hiwater {

/// If `head` starts a file of a known but unsupported format: an error that names it, and a remedy.
std::optional<Error> diagnose_unsupported_format(const std::string& path, std::string_view head);

}  // namespace hiwater
