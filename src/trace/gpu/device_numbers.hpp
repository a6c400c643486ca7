#pragma once

#include <optional>
#include <string>
#include <vector>

#include "protocol/gpu_layout.hpp"
#include "record/result.hpp"

namespace hiwater {

/// Translates a process's GPU index into the top-level command's numbering. A launcher may give
/// each worker its own CUDA_VISIBLE_DEVICES, so that every worker calls its GPU 0.
class DeviceNumbers {
 public:
  /// `uses_hip` says whose rules apply, since Slurm sets both vendors' variables. `watched` gives
  /// the driver's index of a GPU that a process names by its UUID.
  DeviceNumbers(const trace::VisibleDevices& of_command, bool uses_hip,
                const std::vector<DeviceResult>& watched);

  /// A GPU that is not in the command's list gets the next free number.
  trace::Device translate(trace::Device device, const trace::VisibleDevices& of_process);

 private:
  std::optional<std::uint8_t> index_of_uuid(const std::string& name) const;

  bool uses_hip_;
  std::vector<std::string> uuids_;  // By the index that the driver gives each GPU.
  std::vector<std::string> names_;  // The command's visible devices, then any others as found.
  bool command_sees_all_;           // It has no list, so it uses the driver's indices.
};

}  // namespace hiwater
