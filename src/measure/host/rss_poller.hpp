#pragma once

// VmHWM says nothing of a spike that stays below an earlier peak, and resetting it would falsify
// what the program, GNU time and Slurm read. So where such spikes matter, in scopes and phases, RSS
// is polled every half millisecond. The page-fault count bounds what can have come and gone between
// two polls, which matters if a poll comes late.

#include <functional>
#include <map>
#include <mutex>
#include <set>

#include "base/system/ticker.hpp"
#include "probe/host/process.hpp"

namespace hiwater {

/// Bounds one process's RSS between consecutive polls.
class RssBounds {
 public:
  /// The highest RSS possible since the last call, or 0 if that is within 4 MiB of the RSS at
  /// either call.
  Bytes possible_spike(Bytes resident, std::int64_t faults);

  // As of the last call of `possible_spike`.

  bool is_rising() const { return is_rising_; }
  /// The RSS or, if a steep rise has just ended, the height that its last faults reached.
  Bytes estimated_peak() const { return estimated_peak_; }

 private:
  Bytes resident_ = -1;
  std::int64_t faults_ = 0;
  bool is_rising_ = false;
  Bytes estimated_peak_ = 0;
  Bytes bytes_per_fault_ = 0;  // In the last interval. With huge pages it exceeds a page.
};

/// Polls the RSS of a set of processes on a background thread.
class RssPoller {
 public:
  struct Poll {
    pid_t pid;
    std::int64_t began_ns;  ///< From `nanoseconds()`.
    Bytes resident;
    Bytes possible_spike;      ///< See `RssBounds::possible_spike`.
    Bytes estimated_peak = 0;  ///< See `RssBounds::estimated_peak`.
  };

  /// `on_poll` is called by one thread at a time.
  /// Whether a spike must be found to about a mebibyte, or only to about 1% of the process's size.
  enum class Precision { absolute, relative };
  explicit RssPoller(std::function<void(const Poll&)> on_poll,
                     Precision precision = Precision::absolute);

  /// Replaces the set of polled processes.
  void follow(const std::set<pid_t>& pids);
  void poll_now();

  /// The CPU time of the polling thread.
  double cpu_seconds();

 private:
  struct Followed {
    Process process;
    RssBounds bounds;
  };

  double tick();
  void poll_all();

  std::function<void(const Poll&)> on_poll_;
  Precision precision_;
  Bytes smallest_rss_ = 0;  // At the last poll.
  std::mutex mutex_;        // Guards what follows.
  std::map<pid_t, Followed> followed_;
  double cpu_seconds_ = 0;
  bool is_rising_ = false;
  Ticker ticker_;  // Last, since its thread uses the other members.
};

}  // namespace hiwater
