#pragma once

// CUPTI takes one subscriber, or from release 13.2 several, if all of them use its newer calls. A
// profiler in the program comes first: if CUPTI refuses it because of us, we unsubscribe, say so in
// the trace, and repeat its call.

#include <initializer_list>
#include <span>

#include "inject/gpu/cupti_abi.hpp"

namespace hiwater::inject {

constexpr int no_cupti = -1;

/// Subscribes to the driver calls, and to the ends of contexts. `paths` has one candidate for the
/// library on each line. Returns CUPTI's status, or `no_cupti`.
int subscribe_to_cupti(const char* paths, cupti::Callback* callback,
                       std::initializer_list<std::span<const cupti::Call>> calls);

/// 0 if CUPTI cannot tell.
std::uint32_t device_of_context(void* context);

}  // namespace hiwater::inject
