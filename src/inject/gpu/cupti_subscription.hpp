#pragma once

// CUPTI allows one subscriber, or from release 13.2 several, if all of them use its newer calls.
// The program's own profiler has priority: if CUPTI refuses it because of us, we unsubscribe, note
// that in the trace, and repeat the profiler's call.

#include <link.h>

#include <initializer_list>
#include <span>

#include "inject/gpu/cupti_abi.hpp"

namespace hiwater::inject {

constexpr int no_cupti = -1;

/// Subscribes to the given driver calls, and to context destruction. `library` may be null. Returns
/// CUPTI's status, or `no_cupti`.
int subscribe_to_cupti(const link_map* library, cupti::Callback* callback,
                       std::initializer_list<std::span<const cupti::Call>> calls);

/// 0 if CUPTI cannot tell.
std::uint32_t device_of_context(void* context);

}  // namespace hiwater::inject
