#pragma once

// JSON for comparisons, and for the changes found in a history.

#include <string>
#include <vector>

#include "base/json/writer.hpp"
#include "judge/changes.hpp"
#include "judge/comparison.hpp"

namespace hiwater {

std::string to_json(const Comparison& comparison);
std::string to_json(const std::vector<Change>& changes);

void write_verdicts(json::Writer& out, const std::vector<Verdict>& verdicts);

/// These write their fields into the JSON object that is already open.
void write_verdict(json::Writer& out, const Verdict& verdict);
void write_change(json::Writer& out, const Change& change);

}  // namespace hiwater
