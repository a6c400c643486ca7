#pragma once

// The kernel keeps one peak for each process, so it says nothing of a spike that stays below an
// earlier one. Resetting it would falsify what the program, GNU time and Slurm read. So where such
// spikes matter, in scopes and phases, the resident size is polled every half millisecond. Page
// faults bound what can have come and gone between two polls, which matters if a poll comes late.

#include <functional>
#include <map>
#include <mutex>
#include <set>

#include "base/system/ticker.hpp"
#include "probe/host/process.hpp"

namespace hiwater {

/// Follows one process from poll to poll.
class RssBounds {
 public:
  /// The most that it can have held since the last call, or 0 if that is hardly more than it held
  /// then or holds now.
  Bytes possible_spike(Bytes resident, std::int64_t faults);

  // As of that call.

  bool is_rising() const { return is_rising_; }
  /// The size, or where a steep rise has just ended, how high its last faults took it.
  Bytes top() const { return top_; }

 private:
  Bytes resident_ = -1;
  std::int64_t faults_ = 0;
  bool is_rising_ = false;
  Bytes top_ = 0;
  Bytes bytes_a_fault_ = 0;  // In the last interval. Huge pages make it more than a page.
};

class RssPoller {
 public:
  struct Poll {
    pid_t pid;
    std::int64_t began;  ///< On the clock of `nanoseconds`.
    Bytes resident;
    Bytes possible_spike;  ///< As `RssBounds` gives it.
    Bytes top = 0;         ///< As `RssBounds` has it.
  };

  /// `on_poll` is called by one thread at a time.
  explicit RssPoller(std::function<void(const Poll&)> on_poll);

  /// Polls those from now on, and no others.
  void follow(const std::set<pid_t>& pids);
  void poll_now();

  /// What its own thread has used.
  double cpu_seconds();

 private:
  struct Followed {
    Process process;
    RssBounds bounds;
  };

  double tick();
  void poll_all();

  std::function<void(const Poll&)> on_poll_;
  std::mutex mutex_;  // Guards what follows.
  std::map<pid_t, Followed> followed_;
  double cpu_seconds_ = 0;
  bool is_rising_ = false;
  Ticker ticker_;  // Last, since its thread uses the others.
};

}  // namespace hiwater
