#include "phases/level_reader.hpp"

#include <sched.h>

#include <optional>

#include "phases/file_access.hpp"
#include "phases/proc_text.hpp"
#include "phases/undisturbed.hpp"

namespace hiwater::phases {
namespace {

/// What reading /proc/self/status takes. No level moves by much in that time.
constexpr std::int64_t reading_cost = 25'000;
constexpr std::int64_t patience = 100 * millisecond;
constexpr std::int64_t mebibyte = 1 << 20;

void ask_to_be_polled(PhaseTable& board, pid_t pid) {
  for (std::atomic<pid_t>& slot : board.polled) {
    if (pid_t known = 0; slot.compare_exchange_strong(known, pid) || known == pid) return;
  }
}

}  // namespace

void LevelReader::at_boundary(PhaseTable& board, pid_t pid, std::int64_t now, std::int64_t ending) {
  if (now - read_at_ < reading_cost) return;
  const bool can_afford = reading_.allows(now);
  if (!can_afford && ending <= 100 * reading_cost) return;
  const Undisturbed undisturbed;
  if (can_afford) reading_.spend(now, reading_cost, 20 * millisecond);
  if (read_at_ == 0) ask_to_be_polled(board, pid);
  ask_observers(board, pid, now, ending);
  const std::int64_t since = nanoseconds();
  // A reader may never come back, so after a wait in vain there is no other until one has finished.
  have_host_read(board, pid, since, given_up_at_ > read_at_ ? since : since + patience);
}

/// A thread that did not wait for another's reading would start from a stale level. Those that
/// wait share the next one.
void LevelReader::have_host_read(PhaseTable& board, pid_t pid, std::int64_t since,
                                 std::int64_t deadline) {
  while (read_from_ <= since) {
    if (!is_busy_.exchange(true)) {
      read_host(board, pid);
      is_busy_ = false;
      return;
    }
    if (const std::int64_t now = nanoseconds(); now > deadline) {
      given_up_at_ = now;
      return;
    }
    ::sched_yield();
  }
}

/// Other processes, and the GPUs, may have changed since hiwater last looked.
void LevelReader::ask_observers(PhaseTable& board, pid_t pid, std::int64_t now,
                                std::int64_t ending) {
  const bool can_afford = waiting_.allows(now) || ending > 250 * millisecond;
  std::array<std::optional<std::uint32_t>, observed_gauges> tickets;
  for (const Gauge gauge : {host, gpu}) {
    Observer& observer = board.observers[gauge];
    if (!observer.is_listening) continue;
    // The first request has hiwater start polling this process.
    const bool is_alone = board.others_of(pid).value_or(board.level[host]) < 2 * mebibyte;
    if (gauge == host && has_asked_.exchange(true) && is_alone) continue;
    if (can_afford && observer.snapshot_request.is_worth_waiting_for()) {
      tickets[gauge] = observer.snapshot_request.ring();
    } else {
      ++observer.unasked;
    }
  }
  if (!tickets[host] && !tickets[gpu]) return;
  for (const Gauge gauge : {host, gpu}) {
    Observer& observer = board.observers[gauge];
    if (tickets[gauge] && !observer.snapshot_request.await_answer(*tickets[gauge], patience))
      ++observer.unasked;
  }
  // Threads that wait together lose that time only once.
  const std::int64_t end = nanoseconds();
  const std::int64_t cost = end - std::clamp(waited_until_.exchange(end), now, end);
  if (waiting_.allows(now)) waiting_.spend(now, cost, 2 * patience);
}

/// If the kernel's peak has risen since the last reading, it tells of a spike.
void LevelReader::read_host(PhaseTable& board, pid_t pid) {
  const std::int64_t began = nanoseconds();
  std::int64_t size = 0;
  std::int64_t mark = known_mark_;
  with_files([&] {
    const ProcText status("/proc/thread-self/status");
    size = status.number_after("\nVmRSS:") * 1024;
    mark = status.number_after("\nVmHWM:") * 1024;
  });
  const std::int64_t previous = read_at_;

  // Until hiwater has seen this process, its size so far is taken to be in the tree's level.
  if (previous == 0) others_ = std::max<std::int64_t>(board.level[host] - size, 0);
  others_ = board.others_of(pid).value_or(others_);
  host_level_ = size > 0 ? size + others_ : board.level[host].load();
  board.raise(host, host_level_, began, pid);
  if (previous != 0 && mark != known_mark_) board.raise(host, mark + others_, previous, pid);

  known_mark_ = mark;
  read_at_ = nanoseconds();
  read_from_ = began;
}

}  // namespace hiwater::phases
