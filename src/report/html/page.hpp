#pragma once

#include <string>
#include <vector>

#include "judge/changes.hpp"
#include "judge/comparison.hpp"
#include "report/verdict_summary.hpp"

namespace hiwater {

struct ReportContent {
  std::string title;
  std::string remote;  ///< For the commits that name none.
  const History& history;
  const std::vector<Change>& changes;
  const Comparison& newest;
  const std::vector<Record>& runs;         ///< Those to show in detail.
  const VerdictSummary* answer = nullptr;  ///< It is then all that the page shows.
};

/// One file that needs nothing else. The data goes in as JSON, and page/ draws it.
std::string html_report(const ReportContent& content);

}  // namespace hiwater
