#pragma once

// Reads AMD's compute driver, the Kernel Fusion Driver (KFD), through /sys/class/kfd.

#include <string>
#include <vector>

#include "probe/gpu/gpu.hpp"

namespace hiwater {

/// A GPU, or a partition of one, as ROCm numbers them.
struct KfdNode {
  std::string gpu_id;    ///< A hash, which names the node's files.
  std::string pci_slot;  ///< "0000:03:00". No PCI function, which numbers the partitions.
  std::string render_name;
  std::string uuid;  ///< Empty before GFX9.
  bool has_cpu_cores = false;
};

/// In ROCm's order. Nodes that the device cgroup hides are left out, as ROCm leaves them out.
std::vector<KfdNode> find_kfd_nodes(const std::string& sysfs);

/// The compute processes that hold memory on any of `nodes`. The pids are the host's.
std::vector<GpuProcess> kfd_processes(const std::string& sysfs, const std::vector<KfdNode>& nodes);

}  // namespace hiwater
