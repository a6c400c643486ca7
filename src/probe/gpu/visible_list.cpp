#include "probe/gpu/visible_list.hpp"

#include <algorithm>

#include "base/text/text.hpp"

namespace hiwater {
namespace {

std::shared_ptr<Gpu> named_by(const std::vector<SelectableGpu>& devices, const std::string& entry) {
  if (entry.empty()) return nullptr;
  if (auto index = to_number<int>(entry)) {
    for (const SelectableGpu& device : devices) {
      if (device.has_index && (*index)-- == 0) return device.gpu;
    }
    return nullptr;
  }
  Gpus prefix_matches;
  for (const SelectableGpu& device : devices) {
    bool is_prefix = false;
    for (const std::string& name : device.names) {
      if (lower_case(name) == entry) return device.gpu;
      is_prefix = is_prefix || lower_case(name).starts_with(entry);
    }
    if (is_prefix) prefix_matches.push_back(device.gpu);
  }
  return prefix_matches.size() == 1 ? prefix_matches.front() : nullptr;
}

}  // namespace

Gpus pick_visible(const std::vector<SelectableGpu>& devices, std::string_view list) {
  Gpus picked;
  for (const std::string_view entry : split(list, ',')) {
    auto gpu = named_by(devices, lower_case(trim(entry)));
    if (!gpu) break;
    picked.push_back(std::move(gpu));
  }
  return picked;
}

Gpus expand_into_slices(const Gpus& gpus) {
  Gpus leaves;
  for (const auto& gpu : gpus) {
    const Gpus slices = gpu->slices();
    for (const auto& leaf : slices.empty() ? Gpus{gpu} : slices) {
      const auto is_same = [&](const auto& other) {
        return other->identity().index == leaf->identity().index &&
               other->memory_id() == leaf->memory_id();
      };
      if (std::none_of(leaves.begin(), leaves.end(), is_same)) leaves.push_back(leaf);
    }
  }
  return leaves;
}

}  // namespace hiwater
