#pragma once

#include <string>

#include "judge/comparison.hpp"
#include "report/verdict_summary.hpp"

namespace hiwater {

Ink ink_of(Outcome outcome);

/// Of a ratio: "+1.9% to +2.3%".
std::string format_interval(std::optional<double> low, std::optional<double> high);

/// The worst first. Of a long list it keeps every `worse` and `better`, and the largest others.
VerdictSummary summarize(const Comparison& comparison);

}  // namespace hiwater
