#include "phases/level_reader.hpp"

#include <sched.h>

#include <optional>

#include "phases/file_access.hpp"
#include "phases/proc_text.hpp"
#include "phases/syscall_guard.hpp"

namespace hiwater::phases {
namespace {

/// The time to read /proc/self/status. No level moves by much in that time.
constexpr std::int64_t read_cost_ns = 25'000;
constexpr std::int64_t timeout_ns = 100 * millisecond;
constexpr std::int64_t mebibyte = 1 << 20;

void ask_to_be_polled(PhaseTable& table, pid_t pid) {
  for (std::atomic<pid_t>& slot : table.polled) {
    if (pid_t known = 0; slot.compare_exchange_strong(known, pid) || known == pid) return;
  }
}

}  // namespace

/// Refreshes the memory in use when a phase starts or ends, so that a peak goes to the right phase.
void LevelReader::at_boundary(PhaseTable& table, pid_t pid, std::int64_t now,
                              std::int64_t duration_ns) {
  if (now - read_ended_ns_ < read_cost_ns) return;
  const bool can_afford = read_budget_.allows(now);
  if (!can_afford && duration_ns <= 100 * read_cost_ns) return;
  const SyscallGuard guard;
  if (can_afford) read_budget_.spend(now, read_cost_ns, 20 * millisecond);
  if (read_ended_ns_ == 0) ask_to_be_polled(table, pid);
  request_samples(table, pid, now, duration_ns);
  const std::int64_t since = nanoseconds();
  // The thread that has set `is_busy_` may never resume. So after one timeout, do not wait again
  // until a reading has finished.
  ensure_host_reading(table, pid, since,
                      timed_out_at_ns_ > read_ended_ns_ ? since : since + timeout_ns);
}

/// Ensures that a reading has begun after `since`, or gives up at `deadline`. Without waiting, a
/// thread would start from a stale level. Threads that wait together share the next reading.
void LevelReader::ensure_host_reading(PhaseTable& table, pid_t pid, std::int64_t since,
                                      std::int64_t deadline) {
  while (read_began_ns_ <= since) {
    if (!is_busy_.exchange(true)) {
      read_host(table, pid);
      is_busy_ = false;
      return;
    }
    if (const std::int64_t now = nanoseconds(); now > deadline) {
      timed_out_at_ns_ = now;
      return;
    }
    ::sched_yield();
  }
}

/// Asks hiwater to sample the other processes and the GPUs, and waits for it, within the budget.
void LevelReader::request_samples(PhaseTable& table, pid_t pid, std::int64_t now,
                                  std::int64_t duration_ns) {
  const bool can_afford = wait_budget_.allows(now) || duration_ns > 250 * millisecond;
  std::array<std::optional<std::uint32_t>, observed_gauges> tickets;
  for (const Gauge gauge : {host, gpu}) {
    Observer& observer = table.observers[gauge];
    if (!observer.is_listening) continue;
    // A lone process needs no host sample, except the first, which makes hiwater start polling it.
    const bool is_alone = table.rest_of_tree_for(pid).value_or(table.level[host]) < 2 * mebibyte;
    if (gauge == host && has_requested_.exchange(true) && is_alone) continue;
    if (can_afford && observer.snapshot_request.is_listener_responsive()) {
      tickets[gauge] = observer.snapshot_request.submit();
    } else {
      ++observer.missed_requests;
    }
  }
  if (!tickets[host] && !tickets[gpu]) return;
  for (const Gauge gauge : {host, gpu}) {
    Observer& observer = table.observers[gauge];
    if (tickets[gauge] &&
        !observer.snapshot_request.wait_for_acknowledgement(*tickets[gauge], timeout_ns))
      ++observer.missed_requests;
  }
  // Overlapping waits of several threads are charged only once.
  const std::int64_t end = nanoseconds();
  const std::int64_t cost = end - std::clamp(waited_until_ns_.exchange(end), now, end);
  if (wait_budget_.allows(now)) wait_budget_.spend(now, cost, 2 * timeout_ns);
}

/// Reads this process's RSS. If VmHWM has risen since the last reading, it gives a spike's height.
void LevelReader::read_host(PhaseTable& table, pid_t pid) {
  const std::int64_t began = nanoseconds();
  std::int64_t rss = 0;
  std::int64_t high_water = last_high_water_;
  with_files([&] {
    const ProcText status("/proc/thread-self/status");
    rss = status.number_after("\nVmRSS:") * 1024;
    if (rss > 0) high_water = status.number_after("\nVmHWM:") * 1024;
  });
  const std::int64_t previous = read_ended_ns_;

  // Until hiwater has sampled this process, assume that the tree's level includes its RSS.
  if (previous == 0) rest_of_tree_ = std::max<std::int64_t>(table.level[host] - rss, 0);
  rest_of_tree_ = table.rest_of_tree_for(pid).value_or(rest_of_tree_);
  host_level_ = rss > 0 ? rss + rest_of_tree_ : table.level[host].load();
  table.raise_peaks(host, host_level_, began, pid);
  // A spike counts for all open phases of this process, and for those of others that were open at
  // the previous reading.
  if (previous != 0 && high_water != last_high_water_)
    table.raise_peaks(host, high_water + rest_of_tree_, previous, pid);

  last_high_water_ = high_water;
  read_ended_ns_ = nanoseconds();
  read_began_ns_ = began;
}

}  // namespace hiwater::phases
