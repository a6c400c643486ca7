#pragma once

// The POSIX timers of this process's sampled threads. Each thread arms its own, but any thread may
// have to disarm or delete them all.

#include <cstdint>
#include <optional>

#include "protocol/host_layout.hpp"

namespace hiwater::inject::timers {

/// A timer's index in the table.
using Slot = std::uint32_t;

/// Sets up the table for this process. A fork must call it again. False on failure.
bool open_table();

/// False in a child that has not called `open_table`, or that shares its parent's memory. Timers
/// are not inherited, so there the table's ids could name the program's own timers.
bool has_table();

/// Creates a timer that signals this thread. Returns nothing if the user's signal queue is short of
/// room, since each timer takes an entry that the program may need.
std::optional<Slot> create(trace::Control& control, int signal);

/// Times are in nanoseconds, and a period of 0 disarms the timer. `arm` and `remove` make no system
/// call for a timer that `remove_all` has deleted.
void arm(Slot slot, std::int64_t period, std::int64_t first_delay);
void remove(Slot slot);

void arm_all(std::int64_t period);
void remove_all();

}  // namespace hiwater::inject::timers
