#pragma once

// The POSIX timers of this process's sampled threads. Each thread arms its own, but any thread may
// have to disarm or delete them all.

#include <cstdint>
#include <ctime>
#include <optional>

#include "protocol/host_layout.hpp"

namespace hiwater::inject::timers {

/// A timer's place in the table.
using Slot = std::uint32_t;

/// Makes the table for this process, which a fork must do again. False if it cannot.
bool open_table();

/// False in a child that has not done so, and in one that shares its parent's memory. Timers are
/// not inherited, so there the numbers would be those of the program's own timers.
bool has_table();

/// One that sends the signal to this thread. Nothing if the user's signal queue is short of room,
/// since each timer takes a place in it that the program may need.
std::optional<Slot> create(trace::Control& control, int signal);

/// A period of 0 disarms it. Neither does anything for a timer that `remove_all` has deleted.
void arm(Slot slot, std::int64_t period, std::int64_t first_wait);
void remove(Slot slot);

void arm_all(std::int64_t period);
void remove_all();

}  // namespace hiwater::inject::timers
