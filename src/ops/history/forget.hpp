#pragma once

#include <string>
#include <vector>

#include "ops/history/location.hpp"

namespace hiwater {

struct ForgetOptions {
  std::vector<std::string> ids;  ///< Whole ids, or unique prefixes.
  std::vector<std::string> commits;
  HistoryLocation database;
};

/// Deletes the selected runs from the history, all or none. Returns how many were deleted.
std::size_t forget_runs(const ForgetOptions& options);

}  // namespace hiwater
