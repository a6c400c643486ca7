#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "judge/changes.hpp"
#include "ops/feedback.hpp"
#include "ops/history/location.hpp"

namespace hiwater {

struct ReportOptions {
  std::vector<std::string> result_paths;  ///< Without any, the history is reported.
  std::optional<std::string> branch;
  double threshold = default_change_threshold;
  std::string output_path;  ///< "-" is standard output.
  HistoryLocation database;
  std::vector<std::string> better;  ///< See `chosen_directions`.
};

struct ReportPage {
  std::string html;
  std::shared_ptr<const History> history;  ///< What the changes point into.
  std::vector<Change> changes;
};

/// It takes no notice of `output_path`.
ReportPage report_page(const ReportOptions& options, const Feedback& feedback);

void write_report(const ReportOptions& options, const Feedback& feedback);

}  // namespace hiwater
