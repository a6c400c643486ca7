#pragma once

#include "probe/gpu/gpu.hpp"

namespace hiwater {

/// Reads amdgpu's files in sysfs and /proc, so ROCm is not needed.
Reading<VendorGpus> find_amd_gpus(const GpuPaths& paths);

}  // namespace hiwater
