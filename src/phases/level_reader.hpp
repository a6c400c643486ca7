#pragma once

#include "phases/phase_table.hpp"

namespace hiwater::phases {

/// Brings one process's levels up to date at the boundaries of its phases, as often as 1% of its
/// time allows. All zero bytes are a new process's.
class LevelReader {
 public:
  /// `ending` is how long the entry that ends here has lasted, or 0. A long one always pays for
  /// its own reading.
  void at_boundary(PhaseTable& board, pid_t pid, std::int64_t now, std::int64_t ending);

  std::int64_t host_level() const { return host_level_; }

  void forget() {
    is_busy_ = false;
    has_asked_ = false;
    read_at_ = 0;
    others_ = 0;
  }

 private:
  /// Lets a cost through in bursts, and in the long run at one part in a hundred. Of two costs that
  /// are spent at once, one may be lost.
  struct Budget {
    Counter clear_at;

    bool allows(std::int64_t now) const { return clear_at <= now; }
    void spend(std::int64_t now, std::int64_t cost, std::int64_t burst) {
      clear_at = std::max(clear_at.load(), now - 100 * burst) + 100 * cost;
    }
  };

  void ask_observers(PhaseTable& board, pid_t pid, std::int64_t now, std::int64_t ending);
  void have_host_read(PhaseTable& board, pid_t pid, std::int64_t since, std::int64_t deadline);
  void read_host(PhaseTable& board, pid_t pid);

  std::atomic<bool> has_asked_ = false;
  std::atomic<bool> is_busy_ = false;  // Guards what is not atomic.
  Counter read_from_ = 0;              // When the last whole reading began, and when it ended.
  Counter read_at_ = 0;
  Counter waited_until_ = 0;
  Counter given_up_at_ = 0;
  Counter host_level_ = 0;
  std::int64_t known_mark_ = 0;
  std::int64_t others_ = 0;
  Budget reading_{};
  Budget waiting_{};
};

}  // namespace hiwater::phases
