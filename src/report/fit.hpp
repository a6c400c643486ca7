#pragma once

// The output of `hiwater fit`, for people and as JSON.

#include <string>

#include "judge/fit.hpp"
#include "report/verdict_summary.hpp"

namespace hiwater {

VerdictSummary summarize(const FitAnswer& answer);

std::string to_json(const FitAnswer& answer);

}  // namespace hiwater
