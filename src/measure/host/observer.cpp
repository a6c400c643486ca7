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
    const HostListener::Wait own = listener->after_tick(sampler_, seconds);
    wait = {std::max(wait.shortest_seconds, own.shortest_seconds),
            std::min(wait.longest_seconds, own.longest_seconds)};
  }
  cpu_seconds_ += thread_cpu_seconds() - before;  // They have budgets of their own.
  if (const Bytes bytes = sampler_.ledger().recent(); bytes > 0) {
    timeline_.add({seconds, bytes});
    for (const auto& [pid, account] : sampler_.ledger().tree_memory().accounts())
      largest_.add(seconds, {pid, account.seen.name, account.credit});
    if (on_sample_) on_sample_(seconds, bytes);
  }
  // Taken from one tick to the next, so that the cost of waking up counts too.
  const double cpu_seconds = thread_cpu_seconds();
  const double own_wait =
      sampler_.wait_after(seconds, cpu_seconds - std::exchange(cpu_seconds_, cpu_seconds));
  return std::clamp(own_wait, sampler_.has_fixed_pace() ? 0 : wait.shortest_seconds,
                    wait.longest_seconds);
}

}  // namespace hiwater
