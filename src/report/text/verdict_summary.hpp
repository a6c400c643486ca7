#pragma once

#include <string>

#include "report/verdict_summary.hpp"

namespace hiwater {

std::string summary_of(const VerdictSummary& summary, const Terminal& terminal);

}  // namespace hiwater
