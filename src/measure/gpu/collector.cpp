#include "measure/gpu/collector.hpp"

#include <algorithm>

namespace hiwater {
namespace {

/// The largest rise between two polls, if it makes up nearly all of the peak.
std::optional<Bytes> single_step_to_peak(const std::vector<TimelinePoint>& timeline) {
  Bytes before = 0;
  Bytes step = 0;
  Bytes peak = 0;
  for (const TimelinePoint& point : timeline) {
    step = std::max(step, point.bytes - before);
    peak = std::max(peak, point.bytes);
    before = point.bytes;
  }
  // The other 15% allows for the context and kernels. No device is so small that 1 GiB is most of
  // it.
  return step > gib && step >= peak / 100 * 85 ? std::optional(step) : std::nullopt;
}

/// Whether a framework reserved most of a GPU at start-up, which hides its real need. JAX takes
/// 75% of a device, and TensorFlow nearly all.
bool any_is_preallocated(const std::vector<DeviceResult>& devices, const Gpus& gpus) {
  std::optional<decltype(memory_sizes_of(gpus))> sizes;  // Lazy: most runs never need the sizes.
  return std::any_of(devices.begin(), devices.end(), [&](const DeviceResult& device) {
    const auto step = single_step_to_peak(device.timeline);
    if (!step) return false;
    if (!sizes) sizes = memory_sizes_of(gpus);
    const auto size = sizes->find(device.identity.uuid);
    return size != sizes->end() && *step >= size->second / 100 * 70;
  });
}

}  // namespace

void GpuCollector::prepare(pid_t keeper) {
  // The callback owns what it uses, since a stuck driver can make its thread outlive this object.
  observer_.emplace(
      gpus_, keeper, RootAge::not_started, interval_seconds_,
      [log = log_, phases = phases_, start = start_seconds_](double seconds,
                                                             std::optional<Bytes> bytes) {
        phases->after_poll(std::int64_t((*start + seconds) * 1e9), bytes);
        if (log) log->gpu(seconds, bytes);
      },
      hidden_);
}

void GpuCollector::start(const CommandStart& start) {
  observer_->start(*start_seconds_ = start.monotonic_seconds);
  if (observer_->is_polling()) phases_->listen_for(phases::gpu, [this] { observer_->poll_now(); });
}

void GpuCollector::stop() {
  phases_->stop_listening_for(phases::gpu);
  figures_ = observer_->stop();
}

void GpuCollector::report(const FinishedRun& /*run*/, Result& result) {
  for (Metric& metric : figures_.metrics) {
    if (metric.name == metric::gpu_peak && metric.figure.is_known() &&
        has_work_outside_tree(result))
      metric.figure.mark_lower_bound(work_outside_tree_reason);
  }
  result.metrics.insert(result.metrics.end(), figures_.metrics.begin(), figures_.metrics.end());
  result.warnings.insert(result.warnings.end(), figures_.warnings.begin(), figures_.warnings.end());
  if (gpus_ && any_is_preallocated(figures_.devices, gpus_.value())) {
    result.warnings.emplace_back(
        "most of a GPU was taken in one step, so the peak may be a pool's size and not the need",
        "turn that off with XLA_PYTHON_CLIENT_PREALLOCATE=false for JAX, or "
        "TF_FORCE_GPU_ALLOW_GROWTH=true for TensorFlow");
  }
  result.devices = std::move(figures_.devices);
  result.timelines.push_back(std::move(figures_.timeline));
  observer_.reset();
}

}  // namespace hiwater
