#pragma once

// Finds the Python code that a native pool's thread works for.
//
// Libraries such as OpenMP, Polars and tokenizers hand a call's work to threads of their own, which
// have no Python frames. Meanwhile the calling thread waits or works inside that call, so its
// frames name the line. A Python thread whose innermost frame is in the standard library is no
// caller: it is waiting on a queue, a lock or a socket. Of the others, the caller is the first of
// these that exists:
//   1. The latest that was seen in one of the pool thread's libraries, and is still in that call.
//   2. The only one that was seen in those libraries.
//   3. The only one.

#include <cstdint>

#include "inject/core/python_code.hpp"

namespace hiwater::inject {

/// The native libraries in a stack, with one bit for each. Libraries may share a bit.
using LibrarySet = std::uint64_t;

/// Called for each stack that a Python thread captures of itself.
void note_python_caller(const char* thread_state, const CodePosition& innermost,
                        LibrarySet libraries);

/// The caller's Python stack with a `thread_pool_boundary` as its innermost frame, or 0.
trace::Offset stack_of_python_caller(LibrarySet libraries);

/// For a forked child, which has none of its parent's other threads.
void forget_python_callers();

}  // namespace hiwater::inject
