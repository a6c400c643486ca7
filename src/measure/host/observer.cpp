#include "measure/host/observer.hpp"

#include <algorithm>

#include "base/system/clock.hpp"

namespace hiwater {

HostObserver::HostObserver(HostSampler sampler, double start_seconds, OnSample on_sample,
                           std::vector<HostListener*> listeners)
    : sampler_(std::move(sampler)),
      start_seconds_(start_seconds),
      on_sample_(std::move(on_sample)),
      listeners_(std::move(listeners)),
      ticker_([this](bool is_last) { return tick(is_last); }, 0.002) {
  for (HostListener* listener : listeners_)
    listener->start_listening([this] { ticker_.wake_in(0); });
}

void HostObserver::stop() {
  ticker_.stop();
  for (HostListener* listener : std::exchange(listeners_, {})) listener->stop_listening();
}

double HostObserver::tick(bool is_last) {
  const double seconds = monotonic_seconds() - start_seconds_;
  for (HostListener* listener : listeners_) listener->before_tick(is_last);
  sampler_.tick(seconds);
  HostListener::Wait wait;
  const double before = thread_cpu_seconds();
  for (HostListener* listener : listeners_) {
    const HostListener::Wait requested = listener->after_tick(sampler_, seconds);
    wait = {std::max(wait.shortest_seconds, requested.shortest_seconds),
            std::min(wait.longest_seconds, requested.longest_seconds)};
  }
  cpu_seconds_ += thread_cpu_seconds() - before;  // Listeners have their own CPU budgets.
  if (const Bytes bytes = sampler_.ledger().interval_peak(); bytes > 0) {
    timeline_.add({seconds, bytes});
    for (const auto& [pid, usage] : sampler_.ledger().tree_memory().processes())
      largest_.add(seconds, {pid, usage.seen.name, usage.attributed});
    if (on_sample_) on_sample_(seconds, bytes);
  }
  // CPU time is measured from tick to tick, so that the cost of waking up counts too.
  const double cpu_seconds = thread_cpu_seconds();
  const double sampler_wait =
      sampler_.wait_after(seconds, cpu_seconds - std::exchange(cpu_seconds_, cpu_seconds));
  return std::clamp(sampler_wait, sampler_.has_fixed_interval() ? 0 : wait.shortest_seconds,
                    wait.longest_seconds);
}

}  // namespace hiwater
