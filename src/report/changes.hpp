#pragma once

#include <string>
#include <vector>

#include "judge/changes.hpp"
#include "report/verdict_summary.hpp"

namespace hiwater {

/// One row an event, under a caption for each range of commits.
VerdictSummary summarize(const std::vector<Change>& changes, const History& history,
                         const CommitSubjects& subjects, double threshold);

}  // namespace hiwater
