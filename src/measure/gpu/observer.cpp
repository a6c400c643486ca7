#include "measure/gpu/observer.hpp"

#include <algorithm>
#include <mutex>

#include "base/system/clock.hpp"
#include "measure/gpu/timeouts.hpp"

namespace hiwater {
namespace {

constexpr double default_interval_seconds = 0.050;
constexpr double poll_timeout_seconds = 0.5;

}  // namespace

/// Shared with the polling thread, which outlives the observer if the driver hangs.
struct GpuObserver::Shared {
  GpuPoller poller;
  double interval_seconds;
  OnSample on_sample;
  double start_seconds = 0;

  std::mutex mutex;  // Guards what follows.
  std::optional<GpuLedger> ledger;
  bool closed = false;
  int polls = 0;
  double slowest_poll_seconds = 0;

  double tick(bool last) {
    const double began = monotonic_seconds();
    const std::vector<GpuPoll> polled = poller.poll(last ? GpuPoller::ListRefresh::always
                                                         : GpuPoller::ListRefresh::if_memory_moved);
    const double poll_seconds = monotonic_seconds() - began;
    const std::lock_guard lock(mutex);
    if (closed) return 0;
    ledger->add(began - start_seconds, polled);
    if (on_sample) on_sample(began - start_seconds, ledger->latest());
    ++polls;
    slowest_poll_seconds = std::max(slowest_poll_seconds, poll_seconds);
    // A poll takes a driver lock that the program needs too, so leave it free most of the time.
    return std::max(interval_seconds - poll_seconds, std::min(2 * poll_seconds, 1.0));
  }
};

GpuObserver::GpuObserver(const Reading<Gpus>& gpus, pid_t root, RootAge age,
                         std::optional<double> interval_seconds, OnSample on_sample,
                         const Gpus& hidden)
    : why_unavailable_(gpus ? driver_timed_out() : gpus.why()) {
  if (!gpus) return;
  const std::shared_ptr<Shared> shared(
      new Shared{GpuPoller(gpus.value(), root, hidden),
                 interval_seconds.value_or(default_interval_seconds), std::move(on_sample)});
  if (const auto before = call_with_timeout([shared] { return shared->poller.poll(); })) {
    shared->ledger.emplace(shared->poller.identities(), *before, age, hidden.size());
    shared_ = shared;
  }
}

GpuObserver::~GpuObserver() {
  if (!ticker_) return;
  ticker_->stop(poll_timeout_seconds);
  const std::lock_guard lock(shared_->mutex);
  shared_->closed = true;
}

void GpuObserver::start(double start_seconds) {
  if (!shared_) return;
  shared_->start_seconds = start_seconds;
  ticker_.emplace([shared = shared_](bool last) { return shared->tick(last); },
                  std::min(shared_->interval_seconds, 0.010));
}

GpuFigures GpuObserver::so_far() const {
  if (!ticker_) return no_gpu_figures(why_unavailable_);
  for (const Stopwatch waited; waited.seconds() < poll_timeout_seconds; sleep_seconds(0.001)) {
    const std::lock_guard lock(shared_->mutex);
    if (shared_->polls > 0) return shared_->ledger->figures();
  }
  return no_gpu_figures(driver_timed_out());
}

GpuFigures GpuObserver::stop() {
  if (!ticker_) return no_gpu_figures(why_unavailable_);
  const bool answered = ticker_->stop(poll_timeout_seconds);
  const std::lock_guard lock(shared_->mutex);
  shared_->closed = true;
  if (shared_->polls == 0) return no_gpu_figures(driver_timed_out());

  GpuFigures figures = shared_->ledger->figures();
  if (const auto caveat = answered ? ticker_->take_failure() : driver_timed_out().detail) {
    for (Metric& metric : figures.metrics) {
      if (metric.figure.is_known()) metric.figure.mark_lower_bound(*caveat);
    }
  } else if (shared_->slowest_poll_seconds > std::max(shared_->interval_seconds, 0.25)) {
    figures.warnings.emplace_back("a short GPU peak may have been missed",
                                  "one poll took " + format_seconds(shared_->slowest_poll_seconds));
  }
  return figures;
}

std::map<std::string, Bytes> memory_sizes_of(const Gpus& gpus) {
  const auto ask = [gpus] {
    std::map<std::string, Bytes> sizes;
    for (const auto& gpu : gpus) {
      Device details;
      gpu->add_details(details);
      if (details.memory_total) sizes[gpu->identity().uuid] = details.memory_total.value();
    }
    return sizes;
  };
  return call_with_timeout(ask).value_or(std::map<std::string, Bytes>());
}

}  // namespace hiwater
