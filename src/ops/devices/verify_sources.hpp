#pragma once

#include "probe/gpu/vendors.hpp"
#include "probe/runtime/runtime_device.hpp"
#include "record/devices/verification.hpp"

namespace hiwater {

constexpr Bytes known_amount = 256 * mib;

/// On each device of each runtime, takes and frees a known amount, and watches every source.
Verification verify_sources(const GpuSurvey& survey);

/// The device that has this place in a `Verification`.
std::unique_ptr<RuntimeSession> open_runtime_device(std::size_t number);

}  // namespace hiwater
