#pragma once

#include <atomic>
#include <optional>

#include "measure/host/rss_poller.hpp"

namespace hiwater {

/// This process's highest resident size since some moment. It is the kernel's peak if that has
/// risen since, and otherwise what polls have seen.
class OwnPeak {
 public:
  explicit OwnPeak(pid_t pid) : pid_(pid) {}

  /// From the memory that `peak_given` had last.
  void restart();
  void stop_polling();

  /// In place of `memory.high_water`.
  Bytes peak_given(const ProcessMemory& memory);

  /// How much higher than that it may have been, between two polls.
  Bytes uncertainty() const;

  double cpu_seconds() { return poller_ ? poller_->cpu_seconds() : 0; }

 private:
  pid_t pid_;
  ProcessMemory latest_;
  Bytes kernel_peak_at_start_ = 0;
  Bytes peak_ = 0;
  std::atomic<Bytes> polled_ = 0;
  std::atomic<Bytes> polled_upper_bound_ = 0;
  std::optional<RssPoller> poller_;  // Made when it is first needed.
};

}  // namespace hiwater
