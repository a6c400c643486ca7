#pragma once

// The kernel writes a signal's frame, of up to 12 KiB, on whatever stack the thread is running on,
// which may be a coroutine's tiny one. So a thread is sampled only while it has an alternate signal
// stack with room to spare: the program's own, or else one from our pool.

#include <csignal>

namespace hiwater::inject {

/// Whether the stack can take our signal frame on top of a program handler's frame and variables.
bool has_room_for_samples(const stack_t& stack);

/// Gives this thread an alternate stack, unless it has one. Returns whether the stack has room.
bool provide_signal_stack();

/// Returns the stack from `provide_signal_stack` to the pool, when the thread ends.
void release_signal_stack();

}  // namespace hiwater::inject
