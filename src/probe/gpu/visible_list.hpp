#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "probe/gpu/gpu.hpp"

namespace hiwater {

/// A device that a list such as CUDA_VISIBLE_DEVICES can name.
struct SelectableGpu {
  std::shared_ptr<Gpu> gpu;
  std::vector<std::string> names;  ///< Any prefix that is unique to this device also matches.
  bool has_index = true;           ///< False for MIG slices, which indices skip.
};

/// Applies the syntax that all vendors share: comma-separated indices or names, where the first
/// invalid entry ends the list.
Gpus pick_visible(const std::vector<SelectableGpu>& devices, std::string_view list);

/// Replaces each partitioned device with its slices, and drops devices that repeat a `memory_id`.
Gpus expand_into_slices(const Gpus& gpus);

}  // namespace hiwater
