#pragma once

#include <string>
#include <vector>

#include "record/record.hpp"

namespace hiwater {

/// One row a metric, and one for a result that has none.
std::string to_csv(const std::vector<Record>& records);

}  // namespace hiwater
