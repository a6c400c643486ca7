#pragma once

// The kernel writes a signal's frame, of up to 12 KiB, on whatever stack the thread is running on,
// which may be a coroutine's tiny one. So a thread is sampled only while it has an alternate signal
// stack with room to spare: the program's own, or else one from our pool.

#include <csignal>

namespace hiwater::inject {

/// Our frame may come on top of a handler of the program's, with its own frame and variables.
bool has_room_for_samples(const stack_t& stack);

/// Gives this thread an alternate stack, unless it has one. Returns whether it has room.
bool provide_signal_stack();

/// Takes back what that gave, as the thread ends.
void take_back_signal_stack();

}  // namespace hiwater::inject
