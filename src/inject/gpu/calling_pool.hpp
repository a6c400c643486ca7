#pragma once

// Tells whether an allocation from the driver is for a pool that reports its blocks. That must be
// known as it is made, since it would otherwise count towards the peak of live bytes, as well as
// the blocks that the pool cuts from it.

#include "protocol/gpu_layout.hpp"

namespace hiwater::inject {

/// Set around a call of a pool that cannot be recognised by its native frames.
inline constinit thread_local trace::Pool declared_pool = trace::Pool::none;

/// The pool on whose behalf this thread is calling the API. `stack` is the thread's current stack.
trace::Pool calling_pool(trace::Offset stack);

/// CuPy reports its blocks only in the threads that have entered hiwater's memory hook.
void note_cupy_hook_in_this_thread();
bool is_cupy_unseen_in_this_thread(trace::Offset stack);

}  // namespace hiwater::inject
