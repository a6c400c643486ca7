#pragma once

#include "judge/gate.hpp"
#include "record/devices/verification.hpp"

namespace hiwater {

/// Allocates known amounts on each device, and holds every source of readings against them.
Verification verify_devices();

/// Verifying starts a second copy of this program, with the word "devices". If this process is
/// that copy, this does its part and returns true.
bool serve_tracer_check();

Gate gate_of(const Verification& verification);

}  // namespace hiwater
