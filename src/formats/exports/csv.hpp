#pragma once

#include <string>

#include "record/record.hpp"

namespace hiwater {

/// The record's CSV rows: one per metric, and one for each result that has no metrics.
std::string csv_rows_of(const Record& record);

constexpr const char* csv_header =
    "started,machine,environment,commit,commit_time,branch,name,params,status,metric,unit,value,"
    "samples,bound\n";

}  // namespace hiwater
