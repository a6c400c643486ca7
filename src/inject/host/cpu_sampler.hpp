#pragma once

// Each thread has a timer on its own CPU time, whose signal charges that time to its stack.

#include "protocol/host_layout.hpp"

namespace hiwater::inject {

/// For this thread, and for all threads and forks that come later.
void start_sampling_cpu_time(trace::Control& control);

/// Deletes the timers of all threads.
void stop_sampling_cpu_time();

/// Charges what this thread has used since its last sample to that sample's stack.
void charge_the_last_moments();

}  // namespace hiwater::inject
