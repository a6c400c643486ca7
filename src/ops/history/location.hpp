#pragma once

#include <optional>
#include <string>

namespace hiwater {

/// A history's file path or database URL. If unset: HIWATER_DB, or else the project's history.
using HistoryLocation = std::optional<std::string>;

/// Whether `path` is the history at `location`, which need not exist yet, or any other history
/// file.
bool is_a_history(const std::string& path, const HistoryLocation& location);

}  // namespace hiwater
