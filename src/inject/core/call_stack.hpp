#pragma once

#include <ucontext.h>

#include <cstdint>
#include <span>

#include "protocol/stack_layout.hpp"

namespace hiwater::inject {

/// Whether the stack of a native pool's thread is continued by the Python frames that it works for.
enum class Callers { left_out, included };

/// Captures this thread's call stack, and returns its offset in the frame tree. Python and native
/// frames are interleaved in call order, and this library's frames are left out. It takes no lock.
trace::Offset capture_stack(Callers callers = Callers::left_out);

/// Like `capture_stack`, for the code that a signal interrupted. Called from the signal handler.
/// Callers are included.
trace::Offset capture_interrupted_stack(const ucontext_t& context);

/// Fills `addresses` from the innermost native frames. Returns how many it wrote.
std::size_t return_addresses(std::span<std::uintptr_t> addresses);

}  // namespace hiwater::inject
