#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "probe/gpu/gpu.hpp"
#include "probe/host/process_tree.hpp"

namespace hiwater {

struct GpuUser {
  GpuProcess process;
  Kinship kinship = Kinship::hidden;
  std::string name;
};

/// One device at one moment. The memory must be read before the list of users.
struct GpuPoll {
  Reading<Bytes> used = Unavailable{};
  Reading<std::vector<GpuUser>> users = Unavailable{};
  Reading<double> utilization_percent = Unavailable{};
  Reading<double> energy_joules = Unavailable{};
  Reading<double> power_watts = Unavailable{};
  bool counts_by_client = false;  ///< As `Gpu` has it.
};

/// Polls devices, and tells the users in one process tree from the rest.
class GpuPoller {
 public:
  enum class Users { afresh, if_memory_moved };

  /// Of the `hidden` ones, which come last, only the memory is read.
  GpuPoller(Gpus gpus, pid_t root, const Gpus& hidden = {})
      : gpus_(std::move(gpus)),
        visible_(gpus_.size()),
        root_(root),
        lists_(visible_ + hidden.size()) {
    gpus_.insert(gpus_.end(), hidden.begin(), hidden.end());
    for (const auto& gpu : gpus_) gpu->focus_on(root);
  }

  std::vector<DeviceIdentity> identities() const;

  /// One poll a device.
  std::vector<GpuPoll> poll(Users users = Users::afresh);

 private:
  /// Asking for a list can hold the driver's global lock for milliseconds, so the last is kept.
  struct UserList {
    Reading<std::vector<GpuProcess>> processes = Unavailable{};
    double read_at_seconds = 0;
    std::optional<Bytes> used;
    int polls_at_that_level = 0;

    bool is_stale(const Reading<Bytes>& used_now, double seconds);
  };

  Gpus gpus_;
  std::size_t visible_;
  pid_t root_;
  std::vector<UserList> lists_;
  std::map<pid_t, GpuUser> known_;  // A driver goes on listing a process for a while after its end.
};

}  // namespace hiwater
