#pragma once

#include "phases/phase_table.hpp"

namespace hiwater::phases {

/// Refreshes one process's memory levels when it enters or leaves a phase, as often as 1% of its
/// time allows. All zero bytes are a valid initial state.
class LevelReader {
 public:
  /// `duration_ns` is the length of the entry that ends here, or 0 when one starts. A long entry
  /// gets a reading even if the budget is spent.
  void at_boundary(PhaseTable& table, pid_t pid, std::int64_t now, std::int64_t duration_ns);

  std::int64_t host_level() const { return host_level_; }

  /// Call in the child after a fork.
  void reset() {
    is_busy_ = false;
    has_requested_ = false;
    read_ended_ns_ = 0;
    rest_of_tree_ = 0;
  }

 private:
  /// A token bucket that allows bursts, and 1% of the time in the long run. Times are in
  /// nanoseconds. If two threads spend at once, one cost may be lost.
  struct Budget {
    Counter clear_at;

    bool allows(std::int64_t now) const { return clear_at <= now; }
    void spend(std::int64_t now, std::int64_t cost, std::int64_t burst) {
      clear_at = std::max(clear_at.load(), now - 100 * burst) + 100 * cost;
    }
  };

  void request_samples(PhaseTable& table, pid_t pid, std::int64_t now, std::int64_t duration_ns);
  void ensure_host_reading(PhaseTable& table, pid_t pid, std::int64_t since, std::int64_t deadline);
  void read_host(PhaseTable& table, pid_t pid);

  std::atomic<bool> has_requested_ = false;
  std::atomic<bool> is_busy_ = false;  // A lock for the members that are not atomic.
  Counter read_began_ns_ = 0;          // When the last complete reading began.
  Counter read_ended_ns_ = 0;
  Counter waited_until_ns_ = 0;
  Counter timed_out_at_ns_ = 0;
  Counter host_level_ = 0;
  std::int64_t last_high_water_ = 0;
  std::int64_t rest_of_tree_ = 0;
  Budget read_budget_{};
  Budget wait_budget_{};
};

}  // namespace hiwater::phases
