#pragma once

#include <string>
#include <vector>

#include "ops/history/location.hpp"

namespace hiwater {

struct ForgetOptions {
  std::vector<std::string> ids;  ///< Or their beginnings.
  std::vector<std::string> commits;
  HistoryLocation database;
};

/// Deletes all of those runs or none, and returns how many.
std::size_t forget_runs(const ForgetOptions& options);

}  // namespace hiwater
