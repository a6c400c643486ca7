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
  std::string pattern;  ///< Selects the cases and metrics to list.
  std::optional<std::string> branch;
  double threshold = default_change_threshold;
  HistoryLocation database;
  std::vector<std::string> better;  ///< See `chosen_directions`.
};

/// The arguments for a `hiwater bisect` that would find the commit behind a change.
struct BisectSuggestion {
  CommitRange range;
  Subject subject;
  std::vector<std::string> command;  ///< Empty unless the results came from running a command.
};

struct ChangesAnswer {
  std::shared_ptr<const History> history;  ///< Owns the series that `changes` point into.
  std::vector<Change> changes;
  CommitSubjects subjects;  ///< Commit subjects of the first ranges, where git has them.
  std::vector<BisectSuggestion> suggestions;  ///< For the same ranges.
};

/// `hiwater changes`: finds the lasting steps and drifts in the history.
ChangesAnswer list_changes(const ChangesOptions& options, const Feedback& feedback);

}  // namespace hiwater
