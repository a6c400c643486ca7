#pragma once

#include <atomic>
#include <optional>

#include "measure/host/rss_poller.hpp"

namespace hiwater {

/// This process's peak RSS since `restart`. It is VmHWM if that has risen since, and otherwise the
/// highest polled RSS.
class OwnPeak {
 public:
  explicit OwnPeak(pid_t pid) : pid_(pid) {}

  /// Starts a new peak from the reading that was last passed to `update`.
  void restart();
  void stop_polling();

  /// Takes a new reading, and returns the peak to use in place of `memory.high_water`.
  Bytes update(const ProcessMemory& memory);

  /// How much higher than that peak RSS may have been between two polls.
  Bytes uncertainty() const;

  double cpu_seconds() { return poller_ ? poller_->cpu_seconds() : 0; }

 private:
  pid_t pid_;
  ProcessMemory latest_;
  Bytes kernel_peak_at_start_ = 0;
  Bytes peak_ = 0;
  std::atomic<Bytes> polled_ = 0;
  std::atomic<Bytes> polled_upper_bound_ = 0;
  std::optional<RssPoller> poller_;  // Created when first needed.
};

}  // namespace hiwater
