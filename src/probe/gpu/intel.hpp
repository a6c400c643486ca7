#pragma once

#include "probe/gpu/gpu.hpp"

namespace hiwater {

/// For i915 and xe, which publish no totals: memory and utilisation are sums over DRM clients.
Reading<VendorGpus> find_intel_gpus(const GpuPaths& paths);

}  // namespace hiwater
