#pragma once

#include <string>
#include <vector>

#include "base/json/writer.hpp"
#include "record/history/run_listing.hpp"
#include "record/history/series.hpp"

namespace hiwater {

/// As members of the open object.
void write_subject(json::Writer& out, const Subject& subject);

std::string to_json(const History& history);
std::string to_json(const std::vector<RunListing>& runs);

}  // namespace hiwater
