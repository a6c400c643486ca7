#pragma once

// What a person sees of `hiwater watch`.

#include <string>

#include "record/devices/watch_frame.hpp"
#include "term/terminal.hpp"

namespace hiwater {

/// Lines that fit the terminal, in width and in number.
std::string live_view_of(const WatchFrame& frame, const Terminal& terminal);

/// A line for each device and tree that is still there.
std::string plain_lines_of(const WatchFrame& frame);

/// A line for each peak that is new in this frame.
std::string new_peaks_of(const WatchFrame& frame);

std::string closing_peaks_of(const WatchFrame& frame, const Terminal& terminal);

}  // namespace hiwater
