#pragma once

// The parts of verifying that check the tracers and the device timers.

#include "record/devices/verification.hpp"

namespace hiwater {

void check_tracers_and_timers(Verification& verification);

}  // namespace hiwater
