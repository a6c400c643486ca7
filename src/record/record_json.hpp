#pragma once

#include <string>

#include "record/record.hpp"

namespace hiwater {

/// The "hiwater" field of a record. Fields may be added without changing it.
constexpr int record_format = 1;

/// One line, with its line end.
std::string to_json(const Record& record);

}  // namespace hiwater
