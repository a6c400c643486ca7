#pragma once

#include "probe/gpu/vendors.hpp"
#include "record/verification.hpp"

namespace hiwater {

/// On each device of each runtime, takes and frees a known amount, and watches every source.
Verification verify_devices(const GpuSurvey& survey);

}  // namespace hiwater
