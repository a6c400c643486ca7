#pragma once

// The output of `hiwater bisect`, for people and as JSON.

#include <string>

#include "judge/culprit.hpp"
#include "report/verdict_summary.hpp"

namespace hiwater {

VerdictSummary summarize(const BisectionAnswer& answer);

std::string to_json(const BisectionAnswer& answer);

}  // namespace hiwater
