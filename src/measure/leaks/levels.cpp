#include "measure/leaks/levels.hpp"

#include <algorithm>
#include <limits>

#include "base/system/clock.hpp"
#include "measure/gpu/timeouts.hpp"
#include "probe/host/proc_view.hpp"
#include "probe/host/process_tree.hpp"

namespace hiwater {
namespace {

DeviceLevel read_level(Gpu& gpu, const OwnerOf& owner_of) {
  DeviceLevel level{gpu.identity(), gpu.memory_used()};
  // Only this user's processes can leak, and their fdinfo is readable, so "no permission" means 0.
  if (gpu.counts_by_client() && !level.not_foreign &&
      level.not_foreign.why().cause == Unavailable::Cause::no_permission)
    return {gpu.identity(), Bytes{0}};
  const auto processes = gpu.processes();
  if (!processes) return level;
  Bytes foreign = 0;
  Bytes others = 0;
  bool all_sized = true;
  for (const GpuProcess& process : processes.value()) {
    const GpuOwner owner = owner_of(process.pid);
    const bool is_foreign = owner == GpuOwner::foreign || owner == GpuOwner::proxy;
    all_sized = all_sized && (process.bytes || is_foreign);
    level.has_other_users = level.has_other_users || owner != GpuOwner::ours;
    if (!process.bytes) continue;
    (is_foreign ? foreign : others) += process.bytes.value();
    if (owner == GpuOwner::proxy) level.proxy_bytes += process.bytes.value();
    if (owner == GpuOwner::ours) level.ours = level.ours.value_or(0) + process.bytes.value();
  }
  if (level.not_foreign) {
    level.not_foreign = level.not_foreign.value() - foreign;
    if (all_sized) level.unlisted = level.not_foreign.value() - others;
  } else if (all_sized && level.not_foreign.why().cause == Unavailable::Cause::not_supported &&
             !processes->empty()) {
    level.not_foreign = others;  // Unified memory has sizes for processes, and no total.
  }
  return level;
}

Reading<Bytes> listed_growth(const DeviceLevel& before, const DeviceLevel& after) {
  // Prefer our processes' own sizes, which neighbours cannot affect.
  if (after.ours && before.ours) return *after.ours - *before.ours;
  if (!before.not_foreign) return after.ours ? Reading(*after.ours) : before.not_foreign;
  if (!after.not_foreign) return after.not_foreign;
  const Bytes rise = after.not_foreign.value() - before.not_foreign.value();
  return after.ours ? std::min(rise, *after.ours) : rise;
}

Reading<Bytes> growth_of(const DeviceLevel& before, const DeviceLevel& after, Bytes margin) {
  if (const Bytes by_proxy = after.proxy_bytes - before.proxy_bytes; by_proxy > 0 && !after.ours)
    return Unavailable{.detail = "an MPS server, which may hold our memory, grew by " +
                                 format_bytes(by_proxy)};
  Reading<Bytes> listed = listed_growth(before, after);
  if (!listed || !after.ours || !before.unlisted || !after.unlisted) return listed;
  const Bytes unlisted = *after.unlisted - *before.unlisted;
  if (unlisted <= margin) return listed;
  if (!after.has_other_users) return listed.value() + unlisted;

  return Unavailable{.detail = format_bytes(unlisted) +
                               " more is in no process's size: managed memory, or a neighbour's"};
}

}  // namespace

GpuOwner owner_by_process_tree(pid_t pid) {
  const Kinship kin = kinship(pid, own_pid_in_proc());
  if (kin == Kinship::outside && is_mps(process_name(pid))) return GpuOwner::proxy;
  return kin == Kinship::inside    ? GpuOwner::ours
         : kin == Kinship::outside ? GpuOwner::foreign
                                   : GpuOwner::possibly_ours;
}

// Never returns `ours`: what a script leaks often outlives its process, and is in no process list.
GpuOwner owner_by_user(pid_t pid) {
  // The MPS server runs as its first client's user, and frees a client's memory when that exits.
  if (is_mps(process_name(pid))) return GpuOwner::foreign;
  const auto user = user_of(pid);
  return user && *user != ::getuid() ? GpuOwner::foreign : GpuOwner::possibly_ours;
}

Levels read_levels(const Gpus& gpus, const OwnerOf& owner_of) {
  const auto for_each_device = [gpus](const auto& level_of) {
    Levels levels;
    levels.reserve(gpus.size());
    for (const auto& gpu : gpus) levels.push_back(level_of(*gpu));
    return levels;
  };
  const auto levels = call_with_timeout(
      [=] { return for_each_device([&](Gpu& gpu) { return read_level(gpu, owner_of); }); });
  return levels.value_or(for_each_device([](const Gpu& gpu) {
    return DeviceLevel{gpu.identity(), driver_timed_out()};
  }));
}

std::vector<DeviceGrowth> growth_between(const Levels& before, const Levels& after, Bytes margin) {
  std::vector<DeviceGrowth> devices;
  for (const DeviceLevel& start : before) {
    const DeviceIdentity& id = start.identity;
    DeviceGrowth& device = devices.emplace_back(
        DeviceGrowth{id.vendor, id.index, id.uuid, id.name,
                     Unavailable{Unavailable::Cause::device_lost, "the device has gone"}});
    for (const DeviceLevel& end : after) {
      if (end.identity.uuid == id.uuid) device.bytes = growth_of(start, end, margin);
    }
  }
  return devices;
}

bool has_unlisted_rise(const Levels& before, const Levels& after) {
  return total_growth(growth_between(before, after)) >
         total_growth(growth_between(before, after, std::numeric_limits<Bytes>::max()));
}

Bytes total_growth(const std::vector<DeviceGrowth>& devices) {
  Bytes total = 0;
  for (const DeviceGrowth& device : devices) {
    if (device.bytes) total += std::max<Bytes>(device.bytes.value(), 0);
  }
  return total;
}

Levels settled_levels(const Levels& before, const std::function<Levels()>& read,
                      const LeakOptions& options) {
  const double deadline = monotonic_seconds() + options.settle_seconds;
  for (;; sleep_seconds(0.02)) {
    Levels now = read();
    const bool settled = total_growth(growth_between(before, now)) <= options.tolerance_bytes;
    if (settled || monotonic_seconds() >= deadline) return now;
  }
}

}  // namespace hiwater
