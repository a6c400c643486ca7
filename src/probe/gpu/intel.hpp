#pragma once

#include "probe/gpu/gpu.hpp"

namespace hiwater {

/// i915 and xe. They publish no totals, so memory and utilisation are sums over DRM clients.
Reading<VendorGpus> find_intel_gpus(const GpuPlaces& places);

}  // namespace hiwater
