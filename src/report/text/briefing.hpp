#pragma once

#include <string>

#include "report/briefing.hpp"

namespace hiwater {

std::string summary_of(const Briefing& briefing, const Terminal& terminal);

}  // namespace hiwater
