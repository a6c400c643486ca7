#pragma once

#include <optional>
#include <string>
#include <vector>

#include "judge/comparison.hpp"
#include "ops/feedback.hpp"
#include "ops/history/location.hpp"

namespace hiwater {

struct CompareOptions {
  /// `base` and `candidate` are each a file, a folder, or a commit with stored results.
  std::string base;
  std::string candidate;
  double threshold = default_threshold;
  HistoryLocation database;
  std::vector<std::string> better;  ///< See `chosen_directions`.
  /// NAME=VALUE. If set, `base` is unused: the candidate's results with that parameter value are
  /// the base for its other results.
  std::optional<std::string> baseline;
};

/// `hiwater compare`: compares two sets of existing results.
Comparison compare_results(const CompareOptions& options, const Feedback& feedback);

}  // namespace hiwater
