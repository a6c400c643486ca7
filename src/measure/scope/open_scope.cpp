#include "measure/scope/open_scope.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/system/clock.hpp"
#include "probe/host/proc_view.hpp"

namespace hiwater {
namespace {

std::vector<Metric> scope_metrics(double seconds, const Figure& cpu_seconds,
                                  const Figure& host_peak, Bytes host_at_start,
                                  const GpuFigures& gpu) {
  const auto growth_over = [](const Figure& peak, Bytes level) {
    if (!peak.is_known()) return peak;
    return peak.with_value(peak.face_value() - static_cast<double>(level));
  };
  Figure gpu_peak = figure_in(gpu.metrics, metric::gpu_peak);
  if (gpu_peak.is_known())
    gpu_peak =
        gpu_peak.with_value(std::max(gpu_peak.face_value(), static_cast<double>(gpu.at_start)));

  std::vector<Metric> metrics{
      new_metric(metric::time, seconds),
      new_metric(metric::cpu_time, cpu_seconds),
      new_metric(metric::host_peak, host_peak),
      new_metric(metric::host_growth, growth_over(host_peak, host_at_start)),
      new_metric(metric::gpu_peak, gpu_peak),
      new_metric(metric::gpu_growth, growth_over(gpu_peak, gpu.at_start))};
  for (const Metric& metric : gpu.metrics) {
    if (metric.name != metric::gpu_peak) metrics.push_back(new_metric(metric.name, metric.figure));
  }
  return metrics;
}

Figure host_peak_in(const ScopeMonitor::HostFigures& host) {
  if (host.peak == 0) return Unavailable{.detail = "/proc does not show this process"};
  if (!host.lower_bound_reason.empty() || host.polled_upper_bound <= host.peak + mib)
    return Figure(static_cast<double>(host.peak)).mark_lower_bound(host.lower_bound_reason);
  // The page faults are mostly those of the spike itself, so the upper bound is nearer the truth.
  return Figure(static_cast<double>(host.polled_upper_bound))
      .mark_upper_bound(fmt::format(
          "the host peak is between {} and {}: it stayed below an earlier peak of this process, "
          "and the machine was too busy to poll it in time",
          format_bytes(host.peak), format_bytes(host.polled_upper_bound)));
}

}  // namespace

OpenScope::OpenScope(double gpu_interval_seconds)
    : monitor_(ScopeMonitor::of_this_process()),
      gpus_(monitor_.gpus(), own_pid_in_proc(), RootAge::running, gpu_interval_seconds),
      ticket_(monitor_.open()) {
  gpus_.start(monotonic_seconds());
  start_seconds_ = monotonic_seconds();
}

std::vector<Metric> OpenScope::so_far() const {
  const Unavailable open{.detail = "the scope is still open"};
  return scope_metrics(monotonic_seconds() - start_seconds_, open, open, 0,
                       pid_ == ::getpid() ? gpus_.so_far() : no_gpu_figures(open));
}

Result OpenScope::close(std::unique_ptr<OpenScope> scope) {
  const double seconds = monotonic_seconds() - scope->start_seconds_;
  if (scope->pid_ != ::getpid()) {
    // The scope's threads and locks stayed with the parent, so leak it: destroying it is unsafe.
    [[maybe_unused]] static const OpenScope* volatile abandoned = nullptr;
    abandoned = scope.release();
    const Unavailable forked{.detail = "the scope was opened before a fork"};
    return {.metrics = scope_metrics(seconds, forked, forked, 0, no_gpu_figures(forked))};
  }
  const ScopeMonitor::HostFigures host = scope->monitor_.close(scope->ticket_);
  const Figure peak = host_peak_in(host);
  const GpuFigures gpu = scope->gpus_.stop();
  Result result{.metrics = scope_metrics(seconds, host.cpu_seconds, peak, host.at_start, gpu)};
  if (peak.is_known()) {
    result.timelines.push_back(
        {timeline::host, with_peak(host.timeline.points(), {host.peak_seconds, host.peak})});
  }
  result.timelines.push_back(gpu.timeline);
  return result;
}

}  // namespace hiwater
