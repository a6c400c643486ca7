#pragma once

// Removes the frames that tell a user nothing.

#include "record/profiles/stack.hpp"

namespace hiwater {

/// Drops the outermost frames, in which the C library starts a program or a thread.
void drop_start_up(Stack& stack);

/// For a profile: drops allocator and start-up frames, reduces the frames of a Python import to
/// one, and shortens function names.
Stack simplify_for_display(Stack stack);

/// For a GPU leak: drops the frames of the tracer, the GPU runtime, the interpreter and start-up.
Stack user_frames_of(Stack stack);

}  // namespace hiwater
