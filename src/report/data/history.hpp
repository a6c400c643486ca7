#pragma once

// JSON for stored histories and lists of runs.

#include <string>
#include <vector>

#include "base/json/writer.hpp"
#include "record/history/run_listing.hpp"
#include "record/history/series.hpp"

namespace hiwater {

/// Writes the fields into the JSON object that is already open.
void write_subject(json::Writer& out, const Subject& subject);

std::string to_json(const History& history);
std::string to_json(const std::vector<RunListing>& runs);

}  // namespace hiwater
