#include "measure/leaks/levels.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/clock.hpp"
#include "probe/host/process_tree.hpp"
#include "record/record.hpp"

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

LeakReport leak_verdict(std::vector<DeviceGrowth> devices, Bytes leaked, Bytes tolerance,
                        const std::optional<Unavailable>& why_no_devices) {
  using enum LeakReport::Verdict;
  LeakReport report{leak, leaked, 0, std::move(devices),
                    fmt::format("{} leaked", format_bytes(leaked))};
  if (leaked > tolerance) return report;
  report.verdict = clean;
  report.explanation =
      leaked > 0 ? report.explanation + ", which is within the tolerance" : "no leak";
  if (report.devices.empty() && why_no_devices) report.leaked_bytes = *why_no_devices;
  for (const DeviceGrowth& device : report.devices) {
    if (device.bytes) continue;
    report.leaked_bytes = Unavailable{
        device.bytes.why().cause, identity_of(device).label() + ": " + device.bytes.why().detail};
  }
  if (!report.leaked_bytes) {
    report.verdict = unknown;
    report.explanation = "could not tell: " + report.leaked_bytes.why().detail;
  }
  return report;
}

LeakBracket::LeakBracket(Reading<Gpus> gpus, LeakOptions options)
    : gpus_(std::move(gpus)), options_(std::move(options)) {
  start();
}

Levels LeakBracket::read() const {
  if (!gpus_) return {};
  for (const auto& gpu : gpus_.value()) gpu->focus_on(::getpid());
  return read_levels(gpus_.value(), by_kinship);
}

void LeakBracket::start() { start_ = {read(), options_.live_bytes ? options_.live_bytes() : 0}; }

LeakBracket::Mark LeakBracket::mark_after(const Mark& before) const {
  return {settled_levels(
              before.levels, [this] { return read(); }, options_),
          options_.live_bytes ? options_.live_bytes() : 0};
}

LeakReport LeakBracket::check() {
  const Mark end = mark_after(start_);
  auto devices = growth_between(start_.levels, end.levels);
  const Bytes leaked = std::max(total_growth(devices), end.live - start_.live);
  return verdict(std::move(devices), leaked);
}

/// A device that no driver reports on, as with OpenCL on a CPU, can still be judged by its counter.
LeakReport LeakBracket::verdict(std::vector<DeviceGrowth> devices, Bytes leaked) const {
  const bool by_counter =
      !gpus_ && options_.live_bytes && gpus_.why().cause == Unavailable::Cause::no_driver;
  return leak_verdict(std::move(devices), std::max<Bytes>(leaked, 0), options_.tolerance_bytes,
                      by_counter ? std::nullopt : std::optional(gpus_.why()));
}

LeakReport LeakBracket::repeat(const std::function<void()>& function, int calls) {
  if (calls < 2) throw Error("a leak cannot be told from a pool in fewer than 2 calls");
  start();
  const int later_calls = calls / 2;
  for (int call = later_calls; call < calls; ++call) function();
  const Mark middle = mark_after(start_);
  for (int call = 0; call < later_calls; ++call) function();
  const Mark end = mark_after(middle);

  const Bytes later_growth =
      std::max(total_growth(growth_between(middle.levels, end.levels)), end.live - middle.live);
  const Bytes each_call = (later_growth + later_calls - 1) / later_calls;
  LeakReport report = verdict(growth_between(start_.levels, end.levels), each_call);
  const Bytes held = std::max(total_growth(report.devices), end.live - start_.live);
  if (report.verdict == LeakReport::Verdict::leak) {
    report.explanation += " by each call";
  } else if (report.verdict == LeakReport::Verdict::clean && held > options_.tolerance_bytes) {
    report.verdict = LeakReport::Verdict::retained;
    report.retained_bytes = held;
    report.explanation =
        fmt::format("{} retained by the first calls, and no leak", format_bytes(held));
  }
  return report;
}

}  // namespace hiwater
