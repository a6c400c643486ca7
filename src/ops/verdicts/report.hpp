#pragma once

// `hiwater report`: builds the HTML report from the history or from result files.

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "judge/changes.hpp"
#include "ops/feedback.hpp"
#include "ops/history/location.hpp"

namespace hiwater {

struct ReportOptions {
  std::vector<std::string> result_paths;  ///< If empty, the history is reported.
  std::optional<std::string> branch;
  double threshold = default_change_threshold;
  std::string output_path;  ///< "-" is standard output.
  HistoryLocation database;
  std::vector<std::string> better;  ///< See `chosen_directions`.
};

struct ReportPage {
  std::string html;
  std::shared_ptr<const History> history;  ///< Owns the series that `changes` point into.
  std::vector<Change> changes;
};

/// Builds the page in memory, and ignores `output_path`.
ReportPage report_page(const ReportOptions& options, const Feedback& feedback);

void write_report(const ReportOptions& options, const Feedback& feedback);

}  // namespace hiwater
