#pragma once

// The handshake by which a measured process has hiwater take a snapshot of its memory, for example
// before it frees memory at a peak or crosses a phase boundary. The state is two ticket counters in
// shared memory, each also a futex word. Any number of threads and processes may submit requests,
// and hiwater is the only one to acknowledge them.
//
// hiwater reads `last_requested` before it takes a snapshot, and acknowledges that ticket
// afterwards. So an acknowledged request always precedes the snapshot, and one snapshot serves many
// requests. For example, with both counters at 4, two processes submit and get tickets 5 and 6.
// hiwater reads 6 and starts a snapshot. A third process gets ticket 7. hiwater acknowledges 6,
// which releases the first two processes. The third waits for the next snapshot.
//
// A measured process must never hang on hiwater. If hiwater dies, the kernel marks the robust mutex
// that the listener held, and all waits end. If hiwater is only stopped or slow, one wait times
// out, and no process waits again until that ticket has been acknowledged.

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

/// Lives in shared memory. All zero bytes are a valid initial state.
struct SnapshotRequest {
  std::atomic<std::uint32_t> last_requested;
  std::atomic<std::uint32_t> last_acknowledged;
  std::atomic<std::uint32_t> last_timed_out;  ///< The last ticket whose wait timed out.
  pthread_mutex_t listener_mutex;             ///< Robust. hiwater holds it while listening.

  bool has_listener_died() const {
    return (__atomic_load_n(&listener_mutex.__data.__lock, __ATOMIC_RELAXED) & FUTEX_OWNER_DIED) !=
           0;
  }

  /// False if hiwater has died, or has not yet acknowledged a ticket whose wait timed out.
  bool is_listener_responsive() const {
    return !has_listener_died() && is_acknowledged(last_timed_out);
  }

  /// Requests a snapshot and wakes the listener. Returns the ticket to wait for.
  std::uint32_t submit() {
    const std::uint32_t ticket = ++last_requested;
    ::syscall(SYS_futex, &last_requested, FUTEX_WAKE, INT_MAX);
    return ticket;
  }

  /// Releases every waiter whose ticket is at most `ticket`.
  void acknowledge(std::uint32_t ticket) {
    if (last_acknowledged.exchange(ticket) != ticket)
      ::syscall(SYS_futex, &last_acknowledged, FUTEX_WAKE, INT_MAX);
  }

  bool is_acknowledged(std::uint32_t ticket) const {
    return has_reached(last_acknowledged, ticket);
  }

  /// Returns false on a timeout, or if the listener is unresponsive, which is checked every 20 ms.
  bool wait_for_acknowledgement(std::uint32_t ticket, std::int64_t timeout_nanoseconds) {
    const std::int64_t deadline = nanoseconds() + timeout_nanoseconds;
    for (std::uint32_t seen = 0; !has_reached(seen = last_acknowledged, ticket);) {
      if (nanoseconds() > deadline) last_timed_out = ticket;
      if (!is_listener_responsive()) return is_acknowledged(ticket);
      futex_wait(last_acknowledged, seen, {0, 20 * millisecond});
    }
    return true;
  }

  /// Sleeps while `word` equals `seen`, for at most `timeout`. It may wake spuriously.
  static void futex_wait(std::atomic<std::uint32_t>& word, std::uint32_t seen, timespec timeout) {
    ::syscall(SYS_futex, &word, FUTEX_WAIT, seen, &timeout);
  }

 private:
  /// `counter >= ticket`, allowing for wraparound.
  static bool has_reached(std::uint32_t counter, std::uint32_t ticket) {
    return static_cast<std::int32_t>(counter - ticket) >= 0;
  }
};

}  // namespace hiwater
