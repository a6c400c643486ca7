#pragma once

#include <string>
#include <vector>

#include "record/series.hpp"
#include "report/terminal.hpp"

namespace hiwater {

/// One row a series, under a heading for each machine and set-up.
std::string table_of(const std::vector<MetricSeries>& series, const Terminal& terminal);
std::string to_json(const std::vector<MetricSeries>& series);

/// Where and when a record is from, in a line.
std::string origin_of(const Record& record);

/// A heading, and a summary or a table.
std::string summary_of(const Record& record, const Terminal& terminal);

}  // namespace hiwater
