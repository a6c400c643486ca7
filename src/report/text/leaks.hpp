#pragma once

#include <string>

#include "base/text/units.hpp"
#include "hiwater/leaks.hpp"
#include "record/profiles/allocations.hpp"
#include "term/terminal.hpp"

namespace hiwater {

/// The largest groups of GPU allocations that were live at the peak, retained or leaked, with their
/// call stacks.
std::string summary_of(const Allocations& allocations, const Terminal& terminal);

/// A PASS or FAIL line for each device, in the format that ROCm's log scrapers read. A device whose
/// growth is unknown gets no line.
std::string tracker_lines(const std::string& test_name, const LeakReport& report, Bytes tolerance,
                          double unix_time);

}  // namespace hiwater
