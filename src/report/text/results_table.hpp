#pragma once

#include <string>
#include <vector>

#include "record/record.hpp"
#include "term/terminal.hpp"

namespace hiwater {

/// One row for each result, with a column for each common metric that any result has.
std::string table_of(const std::vector<Result>& results, const Terminal& terminal);

}  // namespace hiwater
