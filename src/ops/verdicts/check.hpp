#pragma once

#include <optional>
#include <string>
#include <vector>

#include "judge/comparison.hpp"
#include "ops/feedback.hpp"
#include "ops/history/location.hpp"

namespace hiwater {

struct CheckOptions {
  /// Result files to check without storing them. If there are none, checks the stored results of
  /// `commit`, or else of the checked-out commit, or else the newest results.
  std::vector<std::string> result_paths;
  std::optional<std::string> commit;
  std::optional<std::string> base_branch;
  double threshold = default_threshold;
  HistoryLocation database;
  std::vector<std::string> better;  ///< See `chosen_directions`.
  /// Before checking, record that the commit's stored results are intended. This accepts any step
  /// or drift up to the commit, and lets a history start there.
  bool accepts = false;
};

/// `hiwater check`: compares results with the base branch's recent history.
Comparison check_against_history(const CheckOptions& options, const Feedback& feedback);

}  // namespace hiwater
