#pragma once

#include "probe/gpu/vendors.hpp"
#include "record/verification.hpp"

namespace hiwater {

constexpr Bytes known_amount = 256 * mib;
constexpr Bytes known_leak = 3 * mib;

/// On each device of each runtime, takes and frees a known amount, and watches every source.
Verification verify_devices(const GpuSurvey& survey);

/// For checking the tracers, from outside: on the device that has this place in a `Verification`,
/// holds `known_amount` and frees it, and then leaks `known_leak`.
void leak_known_amount(std::size_t device_number);

}  // namespace hiwater
