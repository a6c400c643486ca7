#pragma once

#include <ucontext.h>

#include <cstdint>
#include <span>

#include "protocol/stack_layout.hpp"

namespace hiwater::inject {

/// This thread's stack in the frame tree, with its Python and native frames in their true order,
/// and none of this library's. It takes no lock.
trace::Offset capture_stack();

/// The same from a signal's handler, of what it has interrupted.
trace::Offset capture_interrupted_stack(const ucontext_t& context);

/// The innermost native frames alone. Returns how many there are.
std::size_t return_addresses(std::span<std::uintptr_t> addresses);

}  // namespace hiwater::inject
