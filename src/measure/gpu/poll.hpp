#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "probe/gpu/gpu.hpp"
#include "probe/host/process_tree.hpp"

namespace hiwater {

/// A process that the driver lists on a device, and whether it is in the measured tree.
struct GpuUser {
  GpuProcess process;
  Kinship kinship = Kinship::hidden;
  std::string name;
};

/// One reading of one device. `used` must be read before `users`.
struct GpuPoll {
  Reading<Bytes> used = Unavailable{};
  Reading<std::vector<GpuUser>> users = Unavailable{};
  Reading<double> utilization_percent = Unavailable{};
  Reading<double> energy_joules = Unavailable{};
  Reading<double> power_watts = Unavailable{};
  bool counts_by_client = false;  ///< See `Gpu::counts_by_client`.
};

/// Polls devices, and classifies their processes as inside or outside the tree below `root`.
class GpuPoller {
 public:
  enum class ListRefresh { always, if_memory_moved };

  /// The `hidden` devices come last, and only their memory is read.
  GpuPoller(Gpus gpus, pid_t root, const Gpus& hidden = {})
      : gpus_(std::move(gpus)),
        visible_(gpus_.size()),
        root_(root),
        lists_(visible_ + hidden.size()) {
    gpus_.insert(gpus_.end(), hidden.begin(), hidden.end());
    for (const auto& gpu : gpus_) gpu->focus_on(root);
  }

  std::vector<DeviceIdentity> identities() const;

  /// Returns one poll for each device.
  std::vector<GpuPoll> poll(ListRefresh refresh = ListRefresh::always);

 private:
  /// A cached process list: reading one can hold the driver's global lock for milliseconds.
  struct UserList {
    Reading<std::vector<GpuProcess>> processes = Unavailable{};
    double read_at_seconds = 0;
    std::optional<Bytes> used;
    int polls_since_change = 0;

    bool is_stale(const Reading<Bytes>& used_now, double seconds);
  };

  Gpus gpus_;
  std::size_t visible_;
  pid_t root_;
  std::vector<UserList> lists_;
  std::map<pid_t, GpuUser> known_;  // Cached, as a driver lists a process for a while after exit.
};

}  // namespace hiwater
