#pragma once

#include <vector>

#include "judge/changes.hpp"
#include "report/verdict_summary.hpp"

namespace hiwater {

/// The output of `hiwater changes`: one row for each event, under a caption for each commit range.
VerdictSummary summarize(const std::vector<Change>& changes, const History& history,
                         const CommitSubjects& subjects, double threshold);

}  // namespace hiwater
