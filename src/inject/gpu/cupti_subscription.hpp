#pragma once

// CUPTI allows one subscriber, or from release 13.2 several, if all of them use its newer calls.
// The program's own profiler has priority: if CUPTI refuses it because of us, we unsubscribe, note
// that in the trace, and repeat the profiler's call.

#include <initializer_list>
#include <span>

#include "inject/gpu/cupti_abi.hpp"

namespace hiwater::inject {

constexpr int no_cupti = -1;

/// Subscribes to the given driver calls, and to context destruction. `paths` has one candidate path
/// of libcupti on each line. Returns CUPTI's status, or `no_cupti`.
int subscribe_to_cupti(const char* paths, cupti::Callback* callback,
                       std::initializer_list<std::span<const cupti::Call>> calls);

/// 0 if CUPTI cannot tell.
std::uint32_t device_of_context(void* context);

}  // namespace hiwater::inject
