#include "measure/host/observer.hpp"

#include <algorithm>

#include "base/clock.hpp"

namespace hiwater {

double HostPace::wait_after(double seconds, double tick_cpu_seconds, bool changed) {
  if (fixed_seconds_) return *fixed_seconds_;
  if (changed) changed_at_ = seconds;
  budget_.spend(seconds, tick_cpu_seconds);
  // The kernel keeps each process's spikes for us, so a quiet tree needs few looks.
  const double wanted = std::clamp((seconds - changed_at_) / 4, 0.010, 0.060);
  const double young = std::max(seconds, 0.002);  // A short command is looked at a few times too.
  return std::max(std::min(wanted, young), budget_.clear_at() - seconds);
}

HostObserver::HostObserver(HostSampler sampler, double start_seconds,
                           std::optional<double> interval_seconds, OnSample on_sample)
    : sampler_(std::move(sampler)),
      start_seconds_(start_seconds),
      pace_(interval_seconds),
      on_sample_(std::move(on_sample)),
      ticker_([this](bool) { return tick(); }, 0.002) {}

double HostObserver::tick() {
  const double seconds = monotonic_seconds() - start_seconds_;
  const bool changed = sampler_.tick(seconds);
  if (const Bytes bytes = sampler_.ledger().recent(); bytes > 0) {
    timeline_.add({seconds, bytes});
    sampler_.ledger().for_each_process(
        [&](const ProcessShare& process) { largest_.add(seconds, process); });
    if (on_sample_) on_sample_(seconds, bytes);
  }
  // Taken from one tick to the next, so that the cost of waking up counts too.
  const double cpu_seconds = thread_cpu_seconds() - sampler_.pass_cpu_seconds();
  return pace_.wait_after(seconds, cpu_seconds - std::exchange(cpu_seconds_, cpu_seconds), changed);
}

}  // namespace hiwater
