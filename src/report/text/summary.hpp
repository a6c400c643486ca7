#pragma once

#include <set>
#include <string>

#include "judge/limit.hpp"
#include "record/record.hpp"
#include "term/terminal.hpp"

namespace hiwater {

/// The reasons for missing GPU metrics that earlier summaries have printed, so that each is shown
/// only once.
using ReasonsGiven = std::set<std::string>;

/// One result's metrics, with its job, phases, profiles and warnings.
std::string summary_of(const Result& result, const Terminal& terminal,
                       ReasonsGiven* printed_reasons = nullptr);

std::string summary_of(const LimitVerdict& verdict, const Terminal& terminal);

}  // namespace hiwater
