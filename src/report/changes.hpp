#pragma once

#include <string>
#include <vector>

#include "base/json_writer.hpp"
#include "judge/changes.hpp"
#include "report/briefing.hpp"

namespace hiwater {

/// One row an event.
Briefing briefing_on(const std::vector<Change>& changes, const History& history, double threshold);

std::string to_json(const std::vector<Change>& changes);

/// As members of the open object.
void write_change(json::Writer& out, const Change& change);

}  // namespace hiwater
