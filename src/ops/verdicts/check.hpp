#pragma once

#include <optional>
#include <string>
#include <vector>

#include "judge/comparison.hpp"
#include "ops/feedback.hpp"
#include "ops/history/location.hpp"

namespace hiwater {

struct CheckOptions {
  /// Files to check, unstored. Without any: the stored results of `commit`, or else of the commit
  /// that is checked out, or else the newest.
  std::vector<std::string> result_paths;
  std::optional<std::string> commit;
  std::optional<std::string> base_branch;
  double threshold = default_threshold;
  HistoryLocation database;
  std::vector<std::string> better;  ///< See `chosen_directions`.
  /// First records that the stored results of the commit are intended: a step or drift up to it, or
  /// that a history starts with it.
  bool accepts = false;
};

/// Holds results against the base branch's recent history.
Comparison check_against_history(const CheckOptions& options, const Feedback& feedback);

}  // namespace hiwater
