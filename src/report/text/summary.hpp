#pragma once

#include <string>

#include "judge/limit.hpp"
#include "record/record.hpp"
#include "term/terminal.hpp"

namespace hiwater {

/// One result, for a person to take in at a glance.
std::string summary_of(const Result& result, const Terminal& terminal);

std::string summary_of(const LimitVerdict& verdict, const Terminal& terminal);

}  // namespace hiwater
