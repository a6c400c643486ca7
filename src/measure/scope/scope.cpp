#include "base/clock.hpp"
#include "hiwater/measure.hpp"
#include "measure/gpu/observer.hpp"
#include "measure/scope/monitor.hpp"

namespace hiwater {
namespace {

/// A `Measurement` has no way to say "at least", so such a figure is unknown.
Reading<double> whole_figure(const GpuFigures& figures, const char* name) {
  const Metric& metric = *find_metric(figures.metrics, name);
  if (metric.value && !metric.incomplete.empty()) return Unavailable{.detail = metric.incomplete};
  return metric.value;
}

}  // namespace

struct [[gnu::visibility("hidden")]] Scope::Open {
  explicit Open(const ScopeOptions& options)
      : monitor(ScopeMonitor::of_this_process()),
        gpus(monitor.gpus(), pid, RootAge::running, options.gpu_interval_seconds),
        ticket(monitor.open()) {
    gpus.start(monotonic_seconds());
  }

  pid_t pid = ::getpid();
  ScopeMonitor& monitor;
  GpuObserver gpus;
  ScopeMonitor::Ticket ticket;
  double start_seconds = 0;
};

Scope::Scope(ScopeOptions options) : open_(std::make_unique<Open>(options)) {
  open_->start_seconds = monotonic_seconds();
}

Scope::Scope(Measurement& result, ScopeOptions options) : Scope(options) { result_ = &result; }

Scope::~Scope() { stop(); }

const Measurement& Scope::stop() {
  if (!open_) return figures_;
  Measurement& m = figures_;
  m.time = monotonic_seconds() - open_->start_seconds;
  if (open_->pid != ::getpid()) {
    // Its threads and locks stayed with the parent, so it cannot even be destroyed.
    [[maybe_unused]] static const Open* volatile abandoned = nullptr;
    abandoned = open_.release();
    const Unavailable forked{.detail = "the scope was opened before a fork"};
    m = {m.time, forked, forked, forked, forked, forked, forked, forked, forked};
  } else {
    const ScopeMonitor::HostFigures host = open_->monitor.close(open_->ticket);
    std::vector<std::string> warnings;
    const GpuFigures gpu = open_->gpus.stop(warnings);
    open_.reset();
    const Unavailable no_proc{.detail = "/proc is not mounted"};
    m.cpu_time = host.cpu_seconds;
    m.host_peak = host.peak > 0 ? Reading(host.peak) : no_proc;
    m.host_growth = m.host_peak.map([&](Bytes peak) { return peak - host.at_start; });
    m.gpu_peak = whole_figure(gpu, metric::gpu_peak).map([&](double peak) {
      return std::max(static_cast<Bytes>(peak), gpu.at_start);
    });
    m.gpu_growth = m.gpu_peak.map([&](Bytes peak) { return peak - gpu.at_start; });
    m.gpu_util = whole_figure(gpu, metric::gpu_util);
    m.gpu_util_peak = whole_figure(gpu, metric::gpu_util_peak);
    m.gpu_energy = whole_figure(gpu, metric::gpu_energy);
  }
  if (result_) *result_ = m;
  return m;
}

}  // namespace hiwater
