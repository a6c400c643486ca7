#pragma once

#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <climits>
#include <cstdint>
#include <ctime>

#include "base/system/nanoseconds.hpp"

namespace hiwater {

/// In memory that processes share: how they ask hiwater for a look, and wait until it has been
/// taken. All zero bytes are a new one.
struct SnapshotRequest {
  std::atomic<std::uint32_t> asked;
  std::atomic<std::uint32_t> answered;
  std::atomic<std::uint32_t> abandoned;  ///< The last ticket that somebody waited for in vain.
  pthread_mutex_t listener;  ///< Robust. The kernel marks it if hiwater dies while it listens.

  bool has_listener_died() const {
    return (__atomic_load_n(&listener.__data.__lock, __ATOMIC_RELAXED) & FUTEX_OWNER_DIED) != 0;
  }

  /// If hiwater is stopped, one wait ends in vain. No process waits again until it has answered.
  bool is_worth_waiting_for() const { return !has_listener_died() && has_answered(abandoned); }

  /// Returns the ticket to wait for.
  std::uint32_t ring() {
    const std::uint32_t ticket = ++asked;
    ::syscall(SYS_futex, &asked, FUTEX_WAKE, INT_MAX);
    return ticket;
  }

  /// Releases those who asked up to that ticket.
  void answer(std::uint32_t ticket) {
    if (answered.exchange(ticket) != ticket) ::syscall(SYS_futex, &answered, FUTEX_WAKE, INT_MAX);
  }

  bool has_answered(std::uint32_t ticket) const { return reaches(answered, ticket); }

  /// False if the wait was in vain.
  bool await_answer(std::uint32_t ticket, std::int64_t patience_nanoseconds) {
    const std::int64_t deadline = nanoseconds() + patience_nanoseconds;
    for (std::uint32_t seen = 0; !reaches(seen = answered, ticket);) {
      if (nanoseconds() > deadline) abandoned = ticket;
      if (!is_worth_waiting_for()) return has_answered(ticket);
      await_change(answered, seen, {0, 20 * millisecond});
    }
    return true;
  }

  /// Returns when the word may have changed from `seen`, or at the latest after `patience`.
  static void await_change(std::atomic<std::uint32_t>& word, std::uint32_t seen,
                           timespec patience) {
    ::syscall(SYS_futex, &word, FUTEX_WAIT, seen, &patience);
  }

 private:
  static bool reaches(std::uint32_t number, std::uint32_t ticket) {
    return static_cast<std::int32_t>(number - ticket) >= 0;
  }
};

}  // namespace hiwater
