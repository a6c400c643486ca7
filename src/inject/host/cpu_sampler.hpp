#pragma once

// The CPU profiler. Each thread has a timer on its own CPU clock. The timer's signal handler
// attributes the CPU time since the previous sample to the interrupted call stack.

#include "protocol/host_layout.hpp"

namespace hiwater::inject {

/// Starts sampling this thread, and all threads and forks that are created later.
void start_sampling_cpu_time(trace::Control& control);

/// Deletes the timers of all threads.
void stop_sampling_cpu_time();

/// Attributes this thread's CPU time since its last sample to that sample's stack.
void charge_remaining_time();

}  // namespace hiwater::inject
