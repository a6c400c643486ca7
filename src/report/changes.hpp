#pragma once

#include <string>
#include <vector>

#include "judge/changes.hpp"
#include "report/briefing.hpp"

namespace hiwater {

/// One row an event.
Briefing briefing_on(const std::vector<Change>& changes, const History& history, double threshold);

}  // namespace hiwater
