#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/system/cpu_budget.hpp"
#include "probe/gpu/drm_fdinfo.hpp"
#include "probe/gpu/gpu.hpp"

namespace hiwater {

/// Finds DRM clients in /proc/*/fdinfo. Each poll re-reads the descriptors already known. Searching
/// for new clients reads every open descriptor, so the search runs under a CPU budget.
class DrmClients {
 public:
  struct Snapshot {
    double seconds = 0;
    std::vector<DrmClient> clients;
    bool had_permission_errors = false;
  };

  explicit DrmClients(std::string proc_folder) : proc_(std::move(proc_folder)) {}

  /// See `Gpu::focus_on`.
  void focus_on(pid_t root);

  /// Lists each client of the device once, under the first process that has the client open.
  Snapshot of_device(const std::string& pci_address);

 private:
  struct OpenDescriptor {
    pid_t pid;
    int descriptor;
  };

  std::vector<OpenDescriptor> all_open_descriptors();
  void refresh();

  std::mutex mutex_;  // Devices share this object.
  std::string proc_;
  std::optional<pid_t> root_;
  CpuBudget search_budget_{0.0005, 0};  // For the whole machine; see `focus_on`.
  std::vector<OpenDescriptor> known_;
  std::optional<Snapshot> latest_;
  bool had_permission_errors_ = false;
};

/// Each process's memory on the device. Dedicated memory is the regions named vram* or local*.
/// `integrated` adds the system-memory regions, which are all that an integrated GPU has.
std::vector<GpuProcess> processes_among(const std::vector<DrmClient>& clients, bool integrated);

bool has_dedicated_memory(const std::vector<DrmClient>& clients);

}  // namespace hiwater
