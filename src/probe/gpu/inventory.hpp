#pragma once

#include "hiwater/devices.hpp"
#include "probe/gpu/vendors.hpp"

namespace hiwater {

/// Takes every reading that the device supports.
Device read_device(Gpu& gpu);

/// Reads every GPU that `survey_gpus` found, and lists the vendors that are unavailable.
Inventory take_inventory(const GpuSurvey& survey);

}  // namespace hiwater
