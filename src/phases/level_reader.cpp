#include "phases/level_reader.hpp"

#include <sched.h>

#include <optional>

#include "phases/proc_text.hpp"
#include "phases/undisturbed.hpp"

namespace hiwater::phases {
namespace {

/// What reading /proc/self/status takes. No level moves by much in that time.
constexpr std::int64_t reading_cost = 25'000;
constexpr std::int64_t patience = 100 * millisecond;
constexpr std::int64_t mebibyte = 1 << 20;

std::optional<std::int64_t> others_of(const Board& board, pid_t pid) {
  for (const Others& others : board.others) {
    if (others.pid == pid) return others.bytes.load();
    if (others.pid == 0) break;
  }
  return std::nullopt;
}

/// The mark is published first, so that whoever finds it lowered finds it on the board.
bool reset_mark(Board& board, const Mark& mark) {
  const int file = ::open("/proc/thread-self/clear_refs", O_WRONLY | O_CLOEXEC);
  if (file < 0) return false;
  board.marks.add(mark);
  raise_to(board.highest_mark, mark.bytes);
  const bool is_reset = ::write(file, "5", 1) == 1;
  ::close(file);
  return is_reset;
}

}  // namespace

void LevelReader::at_boundary(Board& board, pid_t pid, std::int64_t now, std::int64_t ending) {
  if (now - read_at_ < reading_cost) return;
  const bool can_afford = reading_.allows(now);
  if (!can_afford && ending <= 100 * reading_cost) return;
  const Undisturbed undisturbed;
  if (can_afford) reading_.spend(now, reading_cost, 20 * millisecond);
  ask_observers(board, pid, now, ending);
  const std::int64_t since = nanoseconds();
  // A reader may never come back, so after a wait in vain there is no other until one has finished.
  have_host_read(board, pid, since, given_up_at_ > read_at_ ? since : since + patience);
}

void LevelReader::read_host_now(Board& board, pid_t pid) {
  const Undisturbed undisturbed;
  have_host_read(board, pid, nanoseconds(), INT64_MAX);
}

/// A thread that did not wait for another's reading would start from a stale level. Those that
/// wait share the next one.
void LevelReader::have_host_read(Board& board, pid_t pid, std::int64_t since,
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
void LevelReader::ask_observers(Board& board, pid_t pid, std::int64_t now, std::int64_t ending) {
  const bool can_afford = waiting_.allows(now) || ending > 250 * millisecond;
  std::array<std::optional<std::uint32_t>, observed_gauges> tickets;
  for (const Gauge gauge : {host, gpu}) {
    Observer& observer = board.observers[gauge];
    if (!observer.is_listening) continue;
    if (gauge == host && others_of(board, pid).value_or(board.level[host]) < 2 * mebibyte) continue;
    if (can_afford) {
      tickets[gauge] = observer.bell.ring();
    } else {
      ++observer.unasked;
    }
  }
  if (!tickets[host] && !tickets[gpu]) return;
  for (const Gauge gauge : {host, gpu}) {
    Observer& observer = board.observers[gauge];
    if (tickets[gauge] && !observer.bell.await_answer(*tickets[gauge], patience))
      ++observer.unasked;
  }
  // Threads that wait together lose that time only once.
  const std::int64_t end = nanoseconds();
  const std::int64_t cost = end - std::clamp(waited_until_.exchange(end), now, end);
  if (waiting_.allows(now)) waiting_.spend(now, cost, 2 * patience);
}

/// The kernel's mark tells of a spike since the last reading, if it is reset after each.
void LevelReader::read_host(Board& board, pid_t pid) {
  const std::int64_t began = nanoseconds();
  const ProcText status("/proc/thread-self/status");
  const std::int64_t size = status.number_after("\nVmRSS:") * 1024;
  const std::int64_t mark = status.number_after("\nVmHWM:") * 1024;
  const std::int64_t previous = read_at_;

  // Until hiwater has seen this process, its size so far is taken to be in the tree's level.
  if (previous == 0) others_ = std::max<std::int64_t>(board.level[host] - size, 0);
  others_ = others_of(board, pid).value_or(others_);
  host_level_ = size > 0 ? size + others_ : board.level[host].load();
  board.raise(host, host_level_, began, pid);
  if (previous != 0 && mark != known_mark_) board.raise(host, mark + others_, previous, pid);

  known_mark_ = mark > size + mebibyte && reset_mark(board, {pid, mark}) ? 0 : mark;
  read_at_ = nanoseconds();
  read_from_ = began;
}

}  // namespace hiwater::phases
