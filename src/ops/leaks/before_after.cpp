#include "ops/leaks/before_after.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "judge/limit.hpp"
#include "probe/host/proc_view.hpp"

namespace hiwater {

bool lacks_gpus(const LeakReport& report) {
  return !report.leaked_bytes && report.leaked_bytes.why().cause == Unavailable::Cause::no_driver;
}

LeakReport merge_host_report(const LeakReport& gpu_report, const std::optional<LeakReport>& host) {
  if (!host || gpu_report.verdict == LeakReport::Verdict::leak) return gpu_report;
  if (lacks_gpus(gpu_report)) return *host;
  LeakReport worse =
      host->verdict == LeakReport::Verdict::leak || host->verdict > gpu_report.verdict ? *host
                                                                                       : gpu_report;
  worse.devices = gpu_report.devices;
  if (worse.passed()) worse.explanation = gpu_report.explanation + "; " + host->explanation;
  return worse;
}

LeakReport leak_report(std::vector<DeviceGrowth> devices, Bytes leaked, Bytes tolerance,
                       const std::optional<Unavailable>& why_no_devices) {
  std::optional<Unavailable> missing_reading = devices.empty() ? why_no_devices : std::nullopt;
  for (const DeviceGrowth& device : devices) {
    if (device.bytes) continue;
    missing_reading = {device.bytes.why().cause,
                       identity_of(device).label() + ": " + device.bytes.why().detail};
  }
  Figure figure = static_cast<double>(leaked);
  if (missing_reading) figure.mark_lower_bound(missing_reading->detail);
  const LimitVerdict verdict = judge_leak(figure, static_cast<double>(tolerance));

  LeakReport report{LeakReport::Verdict::clean, leaked, 0, std::move(devices), verdict.explanation};
  if (verdict.gate() == Gate::failed) {
    report.verdict = LeakReport::Verdict::leak;
  } else if (missing_reading) {
    report.verdict = LeakReport::Verdict::unknown;
    report.leaked_bytes = *missing_reading;
  }
  return report;
}

BeforeAfterCheck::BeforeAfterCheck(Reading<Gpus> gpus, LeakOptions options)
    : gpus_(std::move(gpus)), options_(std::move(options)) {
  start();
}

Levels BeforeAfterCheck::read() const {
  if (!gpus_) return {};
  for (const auto& gpu : gpus_.value()) gpu->focus_on(own_pid_in_proc());
  return read_levels(gpus_.value(), owner_by_process_tree);
}

BeforeAfterCheck::UsageSnapshot BeforeAfterCheck::snapshot_with(Levels levels) const {
  return {std::move(levels), options_.live_bytes ? options_.live_bytes() : 0};
}

void BeforeAfterCheck::start() {
  start_ = snapshot_with(read());
  if (host_) host_->start();
}

void BeforeAfterCheck::include_host(std::function<Bytes()> object_bytes) {
  host_.emplace(options_.tolerance_bytes, std::move(object_bytes));
  start();
}

BeforeAfterCheck::UsageSnapshot BeforeAfterCheck::snapshot_after(
    const UsageSnapshot& before) const {
  return snapshot_with(settled_levels(
      before.levels, [this] { return read(); }, options_));
}

LeakReport BeforeAfterCheck::check() {
  const UsageSnapshot end = snapshot_after(start_);
  if (host_) host_report_ = host_->judge_block();
  auto devices = growth_between(start_.levels, end.levels);
  const Bytes leaked =
      std::max(total_growth(devices), end.allocator_bytes - start_.allocator_bytes);
  return verdict(std::move(devices), leaked);
}

/// Without a GPU driver, as with OpenCL on a CPU, the allocator's counter alone gives the verdict.
LeakReport BeforeAfterCheck::verdict(std::vector<DeviceGrowth> devices, Bytes leaked) const {
  const bool by_counter =
      !gpus_ && options_.live_bytes && gpus_.why().cause == Unavailable::Cause::no_driver;
  return leak_report(std::move(devices), std::max<Bytes>(leaked, 0), options_.tolerance_bytes,
                     by_counter ? std::nullopt : std::optional(gpus_.why()));
}

LeakReport BeforeAfterCheck::repeat(const std::function<void()>& function, int calls) {
  if (calls < 2) throw Error("a leak cannot be told from a pool in fewer than 2 calls");
  start();
  const int later_calls = calls / 2;
  // Each reading of the host takes milliseconds, so there are at most about this many.
  constexpr int max_host_readings = 32;
  const int calls_per_reading = (calls + max_host_readings - 1) / max_host_readings;
  int calls_made = 0;
  const auto call_until = [&](int count) {
    while (calls_made < count) {
      function();
      if (++calls_made % calls_per_reading == 0 && host_) host_->after_calls(calls_made);
    }
  };
  call_until(calls - later_calls);
  const UsageSnapshot middle = snapshot_after(start_);
  call_until(calls);
  const UsageSnapshot end = snapshot_after(middle);
  if (host_) host_report_ = host_->judge_calls();

  // The noise margin for memory that no process accounts for applies to the growth over all calls.
  // Applied to the second half alone, it could make a steady leak look like retained memory.
  const Bytes margin = has_unlisted_rise(start_.levels, end.levels) ? 0 : unlisted_margin;
  const Bytes later_growth =
      std::max(total_growth(growth_between(middle.levels, end.levels, margin)),
               end.allocator_bytes - middle.allocator_bytes);
  const Bytes each_call = (later_growth + later_calls - 1) / later_calls;
  LeakReport report = verdict(growth_between(start_.levels, end.levels), each_call);
  const Bytes held =
      std::max(total_growth(report.devices), end.allocator_bytes - start_.allocator_bytes);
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
