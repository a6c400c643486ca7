#pragma once

// The part of `verify_devices` that checks each device's allocation tracer and event timer.

#include "record/devices/verification.hpp"

namespace hiwater {

void check_tracers_and_timers(Verification& verification);

}  // namespace hiwater
