#pragma once

#include <optional>
#include <string>
#include <vector>

#include "judge/comparison.hpp"
#include "ops/feedback.hpp"
#include "ops/history/location.hpp"

namespace hiwater {

struct CompareOptions {
  /// Each is a file, a folder, or a commit that the history has.
  std::string base;
  std::string candidate;
  double threshold = default_threshold;
  HistoryLocation database;
  std::vector<std::string> better;  ///< See `chosen_directions`.
  /// NAME=VALUE. Then `base` is not used, and the results with that value are the base of the rest.
  std::optional<std::string> baseline;
};

Comparison compare_results(const CompareOptions& options, const Feedback& feedback);

}  // namespace hiwater
