#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "judge/changes.hpp"
#include "ops/feedback.hpp"
#include "ops/history/location.hpp"

namespace hiwater {

struct ChangesOptions {
  std::string pattern;  ///< Of the cases and metrics to list.
  std::optional<std::string> branch;
  double threshold = default_change_threshold;
  HistoryLocation database;
  std::vector<std::string> better;  ///< See `chosen_directions`.
};

/// What a bisection of a range would follow.
struct RangeLead {
  CommitRange range;
  Subject subject;
  std::vector<std::string> command;  ///< Empty unless the results are a command's.
};

struct ChangesAnswer {
  std::shared_ptr<const History> history;  ///< What the changes point into.
  std::vector<Change> changes;
  CommitSubjects subjects;       ///< Of the first ranges, as far as git knows them.
  std::vector<RangeLead> leads;  ///< Of the same ranges.
};

ChangesAnswer list_changes(const ChangesOptions& options, const Feedback& feedback);

}  // namespace hiwater
