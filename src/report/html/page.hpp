#pragma once

#include <string>
#include <vector>

#include "judge/changes.hpp"
#include "judge/comparison.hpp"
#include "report/verdict_summary.hpp"

namespace hiwater {

struct ReportContent {
  std::string title;
  std::string remote;  ///< The git remote for links to commits that have none recorded.
  const History& history;
  const std::vector<Change>& changes;
  const Comparison& newest;                ///< The latest commit, compared with its history.
  const std::vector<Record>& runs;         ///< The runs to show in detail.
  const VerdictSummary* answer = nullptr;  ///< If set, the page shows only this.
};

/// A self-contained HTML file. The data is embedded as JSON, and the scripts in page/ render it.
std::string html_report(const ReportContent& content);

}  // namespace hiwater
