#pragma once

#include <algorithm>
#include <cstring>
#include <string>
#include <vector>

#include "base/text/text.hpp"
#include "protocol/gpu_layout.hpp"

namespace hiwater {

/// Translates a process's GPU index into the top-level command's numbering. A launcher may give
/// each worker its own CUDA_VISIBLE_DEVICES, so that every worker calls its GPU 0.
class DeviceNumbers {
 public:
  DeviceNumbers() {
    for (const std::string_view name : split(trace::visible_devices(), ',')) {
      if (!name.empty()) names_.emplace_back(name);
    }
    sees_all_ = names_.empty();
  }

  trace::Device translate(trace::Device device, const trace::ProcessEntry& process) {
    const auto& list = process.visible_devices;
    const std::vector<std::string_view> names =
        split({list.data(), ::strnlen(list.data(), list.size())}, ',');
    if (device.is_opencl || device.index >= names.size() || names[device.index].empty())
      return device;
    const std::string_view name = names[device.index];
    if (const auto index = to_number<std::uint8_t>(name); index && sees_all_)
      return {false, *index};
    const auto position = std::find(names_.begin(), names_.end(), name) - names_.begin();
    if (position == std::ssize(names_)) names_.emplace_back(name);
    return {false, static_cast<std::uint8_t>(position)};
  }

 private:
  std::vector<std::string> names_;  // The command's visible devices, then any others as found.
  bool sees_all_;
};

}  // namespace hiwater
