#include "measure/leaks/levels.hpp"

#include <algorithm>

#include "base/clock.hpp"
#include "probe/host/process_tree.hpp"

namespace hiwater {
namespace {

DeviceLevel read_level(Gpu& gpu, const WhoseIs& whose_is) {
  DeviceLevel level{gpu.identity(), gpu.memory_used()};
  const auto processes = gpu.processes();
  if (!processes) return level;
  Bytes foreign = 0;
  Bytes others = 0;
  bool all_sized = true;
  for (const GpuProcess& process : processes.value()) {
    const Whose whose = whose_is(process.pid);
    all_sized = all_sized && (process.bytes || whose == Whose::foreign);
    if (!process.bytes) continue;
    (whose == Whose::foreign ? foreign : others) += process.bytes.value();
    if (whose == Whose::ours) level.ours = level.ours.value_or(0) + process.bytes.value();
  }
  if (level.not_foreign) {
    level.not_foreign = level.not_foreign.value() - foreign;
  } else if (all_sized && level.not_foreign.why().cause == Unavailable::Cause::not_supported &&
             !processes->empty()) {
    level.not_foreign = others;  // Unified memory has sizes for processes, and no total.
  }
  return level;
}

Reading<Bytes> growth_of(const DeviceLevel& before, const DeviceLevel& after) {
  // Our own sizes are immune to neighbours, so they come first.
  if (after.ours && before.ours) return *after.ours - *before.ours;
  if (!before.not_foreign) return after.ours ? Reading(*after.ours) : before.not_foreign;
  if (!after.not_foreign) return after.not_foreign;
  const Bytes rise = after.not_foreign.value() - before.not_foreign.value();
  return after.ours ? std::min(rise, *after.ours) : rise;
}

}  // namespace

Whose by_kinship(pid_t pid) {
  const Kinship kin = kinship(pid, ::getpid());
  return kin == Kinship::inside    ? Whose::ours
         : kin == Kinship::outside ? Whose::foreign
                                   : Whose::possibly_ours;
}

// Never `ours`: a script's leak is often memory that outlives its process, and is in no list.
Whose by_user(pid_t pid) {
  const auto user = user_of(pid);
  return user && *user != ::getuid() ? Whose::foreign : Whose::possibly_ours;
}

Levels read_levels(const Gpus& gpus, const WhoseIs& whose_is) {
  Levels levels;
  levels.reserve(gpus.size());
  for (const auto& gpu : gpus) levels.push_back(read_level(*gpu, whose_is));
  return levels;
}

std::vector<DeviceGrowth> growth_between(const Levels& before, const Levels& after) {
  std::vector<DeviceGrowth> devices;
  for (const DeviceLevel& start : before) {
    const DeviceIdentity& id = start.identity;
    DeviceGrowth& device = devices.emplace_back(
        DeviceGrowth{id.vendor, id.index, id.uuid, id.name,
                     Unavailable{Unavailable::Cause::device_lost, "the device has gone"}});
    for (const DeviceLevel& end : after) {
      if (end.identity.uuid == id.uuid) device.bytes = growth_of(start, end);
    }
  }
  return devices;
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
