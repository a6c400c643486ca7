#pragma once

#include <string>
#include <vector>

#include "record/history/run_listing.hpp"
#include "record/history/series.hpp"
#include "report/text/summary.hpp"
#include "term/terminal.hpp"

namespace hiwater {

/// The machine's name, and what else sets the series apart.
std::string place_of(const MachineHistory& machine, const MetricSeries& series);

/// One row a series, under a heading for each machine and set-up.
std::string table_of(const History& history, const Terminal& terminal);

std::string table_of(const std::vector<RunListing>& runs, const Terminal& terminal);

/// Where and when a record is from, in a line.
std::string origin_of(const Record& record);

/// A heading, and a summary or a table.
std::string summary_of(const Record& record, const Terminal& terminal, ReasonsGiven& given);

}  // namespace hiwater
