#pragma once

#include <string>

#include "hiwater/leaks.hpp"
#include "record/profiles/allocations.hpp"
#include "term/terminal.hpp"

namespace hiwater {

/// The largest groups of each list, with their stacks.
std::string summary_of(const Allocations& allocations, const Terminal& terminal);

/// One line a device, in the two forms that ROCm's log scrapers read. Unknown devices have none.
std::string tracker_lines(const std::string& test_name, const LeakReport& report, Bytes tolerance,
                          double unix_time);

}  // namespace hiwater
