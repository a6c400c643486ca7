#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/system/cpu_budget.hpp"
#include "probe/gpu/drm_fdinfo.hpp"
#include "probe/gpu/gpu.hpp"

namespace hiwater {

/// Finds the clients of GPUs in /proc/*/fdinfo. Descriptors that were found are read afresh at each
/// poll; the search for new ones reads every descriptor there is, so it has a budget.
class DrmClients {
 public:
  struct Snapshot {
    double seconds = 0;
    std::vector<DrmClient> clients;
    bool some_were_closed_to_us = false;
  };

  explicit DrmClients(std::string proc_folder) : proc_(std::move(proc_folder)) {}

  /// See `Gpu::focus_on`.
  void focus_on(pid_t root);

  /// Each client of one device once, under the first process that has it open.
  Snapshot of_device(const std::string& pci_address);

 private:
  struct Opening {
    pid_t pid;
    int descriptor;
  };

  std::vector<Opening> every_opening();
  void refresh();

  std::mutex mutex_;  // Devices share this object.
  std::string proc_;
  std::optional<pid_t> root_;
  CpuBudget search_budget_{0.0005, 0};  // For the whole machine; see `focus_on`.
  std::vector<Opening> known_;
  std::optional<Snapshot> latest_;
  bool some_were_closed_to_us_ = false;
};

/// Each process's memory on the device. A card's own memory is in the regions named vram or local;
/// `integrated` adds the system memory, which is all that such a device has.
std::vector<GpuProcess> processes_among(const std::vector<DrmClient>& clients, bool integrated);

bool has_own_memory(const std::vector<DrmClient>& clients);

}  // namespace hiwater
