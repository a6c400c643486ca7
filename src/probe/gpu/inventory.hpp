#pragma once

#include "hiwater/devices.hpp"
#include "probe/gpu/vendors.hpp"

namespace hiwater {

/// All that a device tells now.
Device read_device(Gpu& gpu);

Inventory take_inventory(const GpuSurvey& survey);

}  // namespace hiwater
