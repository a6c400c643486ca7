#pragma once

#include "probe/gpu/gpu.hpp"

namespace hiwater {

/// Through amdgpu's own files, so no ROCm is needed.
Reading<VendorGpus> find_amd_gpus(const GpuPlaces& places);

}  // namespace hiwater
