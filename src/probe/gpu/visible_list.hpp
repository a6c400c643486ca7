#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "probe/gpu/gpu.hpp"

namespace hiwater {

/// A device that a list such as CUDA_VISIBLE_DEVICES can name.
struct Nameable {
  std::shared_ptr<Gpu> gpu;
  std::vector<std::string> names;  ///< A prefix that fits only this device will do.
  bool has_index = true;           ///< Indices count the devices that have one, in order.
};

/// The rule that all vendors share: entries are indices or names, and one that is invalid ends
/// the list.
Gpus pick_visible(const std::vector<Nameable>& devices, std::string_view list);

/// Each device that is cut into slices gives way to them. No device comes twice.
Gpus with_slices_for_parents(const Gpus& gpus);

}  // namespace hiwater
