#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "judge/changes.hpp"
#include "ops/location.hpp"

namespace hiwater {

struct ChangesOptions {
  std::string pattern;  ///< Of the cases and metrics to list.
  std::optional<std::string> branch;
  double threshold = default_change_threshold;
  HistoryLocation database;
};

struct ChangesAnswer {
  std::shared_ptr<const History> history;  ///< What the changes point into.
  std::vector<Change> changes;
};

ChangesAnswer list_changes(const ChangesOptions& options);

}  // namespace hiwater
