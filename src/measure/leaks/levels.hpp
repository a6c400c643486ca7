#pragma once

// The before-and-after leak check: compares each GPU's used memory at two times (docs/leaks.md).

#include <functional>
#include <optional>
#include <vector>

#include "hiwater/leaks.hpp"
#include "probe/gpu/gpu.hpp"

namespace hiwater {

/// One device's memory, by owner.
struct DeviceLevel {
  DeviceIdentity identity;
  Reading<Bytes> not_foreign = Unavailable{};  ///< Used memory, less that of foreign processes.
  std::optional<Bytes> ours;                   ///< If the driver gave sizes for our processes.
  std::optional<Bytes> unlisted;               ///< Used memory that is in no process's size.
  bool has_other_users = false;
  Bytes proxy_bytes = 0;
};

using Levels = std::vector<DeviceLevel>;

/// Who owns a process on a device. A proxy, such as an MPS server, is foreign but may hold memory
/// for us.
enum class GpuOwner { ours, possibly_ours, proxy, foreign };
using OwnerOf = std::function<GpuOwner(pid_t)>;

/// For a check inside a program: only this process and its descendants are ours.
GpuOwner owner_by_process_tree(pid_t pid);

/// For a check in a script: any process of this user may be ours.
GpuOwner owner_by_user(pid_t pid);

/// If the driver times out, every level is unavailable with that reason.
Levels read_levels(const Gpus& gpus, const OwnerOf& owner_of);

/// A rise of unlisted memory counts if it is above `margin`.
std::vector<DeviceGrowth> growth_between(const Levels& before, const Levels& after,
                                         Bytes margin = unlisted_margin);

/// Whether unlisted memory rose by more than `unlisted_margin`, so that it counts as growth.
bool has_unlisted_rise(const Levels& before, const Levels& after);

/// The sum over the devices that grew. A device that shrank does not offset another's growth.
Bytes total_growth(const std::vector<DeviceGrowth>& devices);

/// Drivers free memory late, so this rereads until the growth is within the tolerance, or until
/// `options.settle_seconds` have passed.
Levels settled_levels(const Levels& before, const std::function<Levels()>& read,
                      const LeakOptions& options);

}  // namespace hiwater
