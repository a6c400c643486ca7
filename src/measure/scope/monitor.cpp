#include "measure/scope/monitor.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <sys/resource.h>

#include <algorithm>
#include <atomic>

#include "base/clock.hpp"
#include "measure/gpu/patience.hpp"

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
      sampler_(::getpid(), HostSampler::Root::counted),
      clear_refs_(::open("/proc/self/clear_refs", O_WRONLY | O_CLOEXEC)),
      ticker_([this](bool) { return tick(); }, Ticker::forever) {}

const Reading<Gpus>& ScopeMonitor::gpus() {
  std::call_once(gpus_found_, [this] { gpus_ = choose_gpus(survey_gpus_patiently(), ""); });
  return gpus_;
}

void ScopeMonitor::hand_out(Bytes level) {
  for (HostFigures& scope : open_) scope.peak = std::max(scope.peak, level);
}

bool ScopeMonitor::sample() {
  const bool changed = sampler_.tick(monotonic_seconds() - start_seconds_);
  hand_out(sampler_.ledger().recent());
  return changed;
}

double ScopeMonitor::tick() {
  const std::lock_guard lock(mutex_);
  asleep_ = open_.empty();
  if (asleep_) return Ticker::forever;
  const double cpu_before = thread_cpu_seconds() - sampler_.pass_cpu_seconds();
  const bool changed = sample();
  const double cost = thread_cpu_seconds() - sampler_.pass_cpu_seconds() - cpu_before;
  return pace_.wait_after(monotonic_seconds() - start_seconds_, cost, changed);
}

ScopeMonitor::Ticket ScopeMonitor::open() {
  const std::lock_guard lock(mutex_);
  sample();  // The scopes that are open get the old mark before it goes.
  sampler_.restart(::write(clear_refs_.number(), "5", 1) == 1 ? HostSampler::RootMark::reset
                                                              : HostSampler::RootMark::kept);
  const Bytes level = sampler_.ledger().level();
  const Usage usage = usage_so_far();
  if (std::exchange(asleep_, false)) ticker_.wake_in(0.005);
  return open_.insert(open_.end(),
                      {level, level, usage.cpu_seconds + sampler_.unreaped_cpu_seconds(),
                       usage.largest_child, sampler_.living().size() > 1});
}

ScopeMonitor::HostFigures ScopeMonitor::close(Ticket ticket) {
  const std::lock_guard lock(mutex_);
  sample();
  const Usage usage = usage_so_far();
  // A child that was there before may have had its peak before, too.
  if (usage.largest_child > ticket->largest_reaped_child && !ticket->had_children) {
    sampler_.ledger().close(usage.largest_child, {});
    ticket->peak = std::max(ticket->peak, sampler_.ledger().recent());
  }
  if (const auto failure = ticker_.take_failure()) {
    for (HostFigures& scope : open_) scope.gap = *failure;
  }
  HostFigures figures = *ticket;
  figures.cpu_seconds =
      std::max(usage.cpu_seconds + sampler_.unreaped_cpu_seconds() - figures.cpu_seconds, 0.0);
  open_.erase(ticket);
  return figures;
}

}  // namespace hiwater
