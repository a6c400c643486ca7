#pragma once

// The output of `versus`, `compare` and `check`, for people.

#include <string>

#include "judge/comparison.hpp"
#include "report/verdict_summary.hpp"

namespace hiwater {

Ink ink_of(Outcome outcome);

/// The confidence interval of a ratio: "+1.9% to +2.3%".
std::string format_interval(std::optional<double> low, std::optional<double> high);

/// Sorts the verdicts worst first. A long list drops `same`, and all but a few of `unsure`.
VerdictSummary summarize(const Comparison& comparison);

}  // namespace hiwater
