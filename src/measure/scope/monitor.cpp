#include "measure/scope/monitor.hpp"

#include <pthread.h>
#include <sys/resource.h>

#include <algorithm>
#include <atomic>

#include "base/system/clock.hpp"
#include "measure/gpu/timeouts.hpp"
#include "probe/host/proc_view.hpp"

namespace hiwater {
namespace {

std::atomic<ScopeMonitor*> current_monitor;

struct Usage {
  double cpu_seconds;
  Bytes largest_child;
};

Usage usage_so_far() {
  rusage children{};
  ::getrusage(RUSAGE_CHILDREN, &children);
  return {process_cpu_seconds() + seconds_of(children.ru_utime) + seconds_of(children.ru_stime),
          children.ru_maxrss * kib};
}

}  // namespace

ScopeMonitor& ScopeMonitor::of_this_process() {
  // The parent's monitor is left untouched in the child: its thread is gone, and its lock may be
  // held.
  [[maybe_unused]] static const int registered =
      ::pthread_atfork(nullptr, nullptr, [] { current_monitor = nullptr; });
  ScopeMonitor* monitor = current_monitor;
  if (monitor) return *monitor;
  std::unique_ptr<ScopeMonitor> fresh(new ScopeMonitor);
  return current_monitor.compare_exchange_strong(monitor, fresh.get()) ? *fresh.release()
                                                                       : *monitor;
}

ScopeMonitor::ScopeMonitor()
    : start_seconds_(monotonic_seconds()),
      own_peak_(own_pid_in_proc()),
      sampler_(own_pid_in_proc(), HostSampler::Root::counted),
      ticker_([this](bool) { return tick(); }, Ticker::forever) {
  if (proc_quality() == ProcQuality::sizes_only) return;
  sampler_.override_root_high_water(
      [this](const ProcessMemory& memory) { return own_peak_.update(memory); });
}

const Reading<Gpus>& ScopeMonitor::gpus() {
  std::call_once(gpus_found_, [this] { gpus_ = choose_gpus(survey_gpus_with_timeout(), ""); });
  return gpus_;
}

double ScopeMonitor::seconds() const { return monotonic_seconds() - start_seconds_; }

/// Credits the peak since the last restart to the open scopes, which were all open throughout.
void ScopeMonitor::update_open_scopes(Bytes largest_process) {
  if (proc_quality() == ProcQuality::sizes_only) {
    rusage own{};
    ::getrusage(RUSAGE_SELF, &own);
    const Bytes before = std::exchange(own_max_rss_, own.ru_maxrss * kib);
    if (own_max_rss_ > before) largest_process = std::max(largest_process, own_max_rss_);
  }
  sampler_.ledger().close(largest_process, {});
  Figure peak = sampler_.peak();
  peak.mark_lower_bound(ticker_.take_failure().value_or(""));
  if (proc_quality() == ProcQuality::sizes_only &&
      own_max_rss_ > sampler_.ledger().peak() + peak_tolerance(own_max_rss_))
    peak.mark_lower_bound("this sandbox keeps only the process's highest peak, which came earlier");
  const Bytes upper_bound = sampler_.ledger().upper_bound().bytes;
  for (HostFigures& scope : open_) {
    if (sampler_.ledger().peak() > scope.peak) {
      scope.peak = sampler_.ledger().peak();
      scope.peak_seconds = std::max(sampler_.ledger().peak_seconds() - scope.start_seconds, 0.0);
    }
    if (!peak.exact() && (scope.lower_bound_reason.empty() || upper_bound > scope.upper_bound))
      scope.lower_bound_reason = peak.why_lower_bound();
    scope.upper_bound = std::max(scope.upper_bound, upper_bound);
    scope.polled_upper_bound =
        std::max(scope.polled_upper_bound, sampler_.ledger().peak() + own_peak_.uncertainty());
  }
}

/// Adds the CPU time of children that still run, and subtracts that of RSS polling.
double ScopeMonitor::tree_cpu_seconds(double reaped_and_own) {
  return reaped_and_own + sampler_.unreaped_cpu_seconds() - own_peak_.cpu_seconds();
}

void ScopeMonitor::sample() {
  const double now = seconds();
  sampler_.tick(now);
  const Bytes level = sampler_.ledger().level();
  if (level == 0) return;
  for (HostFigures& scope : open_) scope.timeline.add({now - scope.start_seconds, level});
}

double ScopeMonitor::tick() {
  const std::lock_guard lock(mutex_);
  asleep_ = open_.empty();
  if (asleep_) return Ticker::forever;
  const double cpu_before = thread_cpu_seconds();
  sample();
  return sampler_.wait_after(seconds(), thread_cpu_seconds() - cpu_before);
}

ScopeMonitor::Ticket ScopeMonitor::open() {
  const std::lock_guard lock(mutex_);
  sample();
  // Scan now, or memory that a later scan finds would be charged to the new scope.
  sampler_.resolve_uncertainty(seconds());
  update_open_scopes(0);
  own_peak_.restart();
  sampler_.restart();
  const Bytes level = sampler_.ledger().level();
  const Usage usage = usage_so_far();
  if (std::exchange(asleep_, false)) ticker_.wake_in(0.005);
  HostFigures figures{level,
                      level,
                      level,
                      tree_cpu_seconds(usage.cpu_seconds),
                      usage.largest_child,
                      sampler_.live_processes().size() > 1};
  figures.start_seconds = seconds();
  figures.timeline.add({0, level});
  return open_.insert(open_.end(), std::move(figures));
}

ScopeMonitor::HostFigures ScopeMonitor::close(Ticket ticket) {
  const std::lock_guard lock(mutex_);
  const Usage usage = usage_so_far();
  sample();
  const double cpu_seconds = tree_cpu_seconds(usage.cpu_seconds);
  sampler_.resolve_uncertainty(seconds());
  // A child that existed before the scope may have had its ru_maxrss before the scope too.
  const bool child_peaked_in_scope =
      usage.largest_child > ticket->largest_reaped_child && !ticket->had_children;
  update_open_scopes(child_peaked_in_scope ? usage.largest_child : 0);
  HostFigures figures = std::move(*ticket);
  figures.cpu_seconds = std::max(cpu_seconds - figures.cpu_seconds, 0.0);
  open_.erase(ticket);
  if (open_.empty()) own_peak_.stop_polling();
  return figures;
}

}  // namespace hiwater
