#pragma once

// The output of `hiwater watch`, for people.

#include <string>

#include "record/devices/watch_frame.hpp"
#include "term/terminal.hpp"

namespace hiwater {

/// The full-screen view, cut to the terminal's width and height.
std::string live_view_of(const WatchFrame& frame, const Terminal& terminal);

/// One line for each device and process tree that still exists.
std::string plain_lines_of(const WatchFrame& frame);

/// A line for each peak that is new in this frame.
std::string new_peaks_of(const WatchFrame& frame);

/// The final report: all peaks, and the trend of each process tree's memory floor.
std::string closing_peaks_of(const WatchFrame& frame, const Terminal& terminal);

}  // namespace hiwater
