#pragma once

#include <optional>
#include <string>

namespace hiwater {

/// A history's file or address. Nothing stands for HIWATER_DB, or else the project's own.
using HistoryLocation = std::optional<std::string>;

/// Whether the file is, or will be, that history. Or any other.
bool is_a_history(const std::string& path, const HistoryLocation& location);

}  // namespace hiwater
