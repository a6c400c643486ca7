#pragma once

#include "judge/gate.hpp"
#include "record/devices/verification.hpp"

namespace hiwater {

/// Allocates known amounts on each device, and checks that every source of readings reports them.
Verification verify_devices();

/// `verify_devices` starts a traced copy of this program, as `hiwater devices`. If this process is
/// that copy, makes the known allocations and returns true.
bool run_as_traced_child();

Gate gate_of(const Verification& verification);

}  // namespace hiwater
