#pragma once

#include <string>
#include <vector>

#include "record/record.hpp"
#include "term/terminal.hpp"

namespace hiwater {

/// Many results, one a row, with a column for each common metric that any of them has.
std::string table_of(const std::vector<Result>& results, const Terminal& terminal);

}  // namespace hiwater
