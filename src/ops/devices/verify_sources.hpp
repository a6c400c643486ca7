#pragma once

#include "probe/gpu/vendors.hpp"
#include "probe/runtime/runtime_device.hpp"
#include "record/devices/verification.hpp"

namespace hiwater {

constexpr Bytes known_allocation_bytes = 256 * mib;

/// On each device of each runtime, allocates and frees `known_allocation_bytes`, and checks that
/// every source of memory readings shows the rise and the fall.
Verification verify_sources(const GpuSurvey& survey);

/// Opens the device whose index in `Verification::devices` is `number`.
std::unique_ptr<RuntimeSession> open_runtime_device(std::size_t number);

}  // namespace hiwater
