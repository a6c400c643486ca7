#pragma once

#include <vector>

#include "ops/history/location.hpp"
#include "record/record.hpp"

namespace hiwater {

/// Makes the history if need be, so that what is wrong with it comes out before an hour's work.
void prepare_history(const HistoryLocation& database);

/// Stores a record that was made here, as it is.
void save_record(const Record& record, const HistoryLocation& database);

/// Stores records from anywhere, after filling in what they lack. Returns how many were new.
int save_records(std::vector<Record> records, const HistoryLocation& database);

}  // namespace hiwater
