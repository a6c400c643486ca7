#pragma once

#include "probe/gpu/gpu.hpp"

namespace hiwater {

Reading<VendorGpus> find_nvidia_gpus(const GpuPaths& paths);

}  // namespace hiwater
