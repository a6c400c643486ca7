#pragma once

#include <vector>

#include "ops/history/location.hpp"
#include "record/record.hpp"

namespace hiwater {

/// Creates the history if needed and checks that it is writable, to fail before a long measurement.
void prepare_history(const HistoryLocation& database);

/// Stores, unchanged, a record that this process measured.
void save_record(const Record& record, const HistoryLocation& database);

/// Stores records of any origin, filling in a missing commit or machine. Returns how many were new.
int save_records(std::vector<Record> records, const HistoryLocation& database);

}  // namespace hiwater
