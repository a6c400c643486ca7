#pragma once

// The output of `hiwater history` and `hiwater show`, for a terminal.

#include <string>
#include <vector>

#include "record/history/run_listing.hpp"
#include "record/history/series.hpp"
#include "report/text/summary.hpp"
#include "term/terminal.hpp"

namespace hiwater {

/// The machine's name, followed by the series' set-up if it has one.
std::string place_of(const MachineHistory& machine, const MetricSeries& series);

/// One row for each series, under a heading for each machine and set-up.
std::string table_of(const History& history, const Terminal& terminal);

std::string table_of(const std::vector<RunListing>& runs, const Terminal& terminal);

/// One line with a record's source, machine, environment, commit, branch and time.
std::string origin_of(const Record& record);

/// The record's origin, followed by a summary of its single result, or else by a table of results.
std::string summary_of(const Record& record, const Terminal& terminal, ReasonsGiven& given);

}  // namespace hiwater
