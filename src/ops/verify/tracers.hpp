#pragma once

// The parts of `devices --verify` that check the tracers and the device timers.

#include "record/verification.hpp"

namespace hiwater {

void check_tracers_and_timers(Verification& verification);

/// If this process is the traced copy of hiwater that the check starts: does its part, and says so.
bool serve_tracer_check();

}  // namespace hiwater
