#pragma once

#include <optional>
#include <string>

namespace hiwater {

/// A history's file or address. Nothing stands for HIWATER_DB, or else the project's own.
using HistoryLocation = std::optional<std::string>;

}  // namespace hiwater
