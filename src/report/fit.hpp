#pragma once

#include <string>

#include "judge/fit.hpp"
#include "report/verdict_summary.hpp"

namespace hiwater {

VerdictSummary summarize(const FitAnswer& answer);

std::string to_json(const FitAnswer& answer);

}  // namespace hiwater
