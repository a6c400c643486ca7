#include "phases/phases.hpp"

#include <dlfcn.h>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <utility>

#include "phases/file_access.hpp"
#include "phases/level_reader.hpp"
#include "phases/names.hpp"
#include "phases/undisturbed.hpp"

namespace hiwater::phases {
namespace {

struct ThisProcess {
  pthread_once_t once = PTHREAD_ONCE_INIT;
  PhaseTable* board = nullptr;
  pid_t pid = 0;
  LevelReader levels;
  std::atomic<bool> has_stopped = false;
};

constinit ThisProcess self;

void look_for_the_board() {
  const Undisturbed undisturbed;
  with_files([] { self.board = map_nearest_phase_table(); });
  if (self.board) {
    self.pid = own_pid();
    ::pthread_atfork(nullptr, nullptr, [] {
      if (self.has_stopped) return;
      self.pid = own_pid();
      self.levels.forget();
    });
  }
}

/// A ticket is an entry's turn, and below that its index.
constexpr unsigned index_bits = 16;

/// Null once it has ended.
Entry* entry_of(PhaseTable& board, Ticket ticket) {
  const auto index = static_cast<std::uint16_t>(ticket);
  Entry& entry = board.entries[index % board.entries.size()];
  return ticket != 0 && entry.turn == ticket >> index_bits ? &entry : nullptr;
}

Nesting& nesting_of_this_thread() {
  static std::atomic<void*> shared = nullptr;
  if (!shared.load(std::memory_order_relaxed)) {
    void* exported = ::dlsym(RTLD_DEFAULT, shared_nesting);
    if (!exported) ::dlerror();
    shared = exported ? exported : reinterpret_cast<void*>(own_nesting);
  }
  Nesting& nesting = *reinterpret_cast<Nesting* (*)()>(shared.load())();
  if (nesting.pid != self.pid) {
    nesting.pid = self.pid;
    nesting.thread = static_cast<pid_t>(::syscall(SYS_gettid));
  }
  return nesting;
}

/// The levels that are kept. Any deeper ones are only counted.
std::span<Nesting::Level> levels_of(Nesting& nesting) {
  return std::span(nesting.levels).first(std::min(nesting.size, nesting.levels.size()));
}

NodeId innermost_in(PhaseTable& board, Nesting& nesting) {
  for (std::size_t at = levels_of(nesting).size(); at-- > 0;) {
    if (const Entry* entry = entry_of(board, nesting.levels[at].ticket)) return entry->node;
  }
  return no_node;
}

/// Threads stay apart by starting their search at the entry that they had last.
Entry* take_entry(PhaseTable& board) {
  static constinit thread_local std::uint32_t last = 0;
  const auto takes = [&](std::uint32_t index) {
    std::uint64_t turn = board.entries[last = index].turn.load(std::memory_order_relaxed);
    return turn % 2 == 0 && board.entries[index].turn.compare_exchange_strong(turn, turn + 1);
  };
  for (;;) {
    std::uint32_t used = board.entries_used;
    if (used > board.entries.size()) return nullptr;
    for (std::uint32_t step = 0, first = last; step < used; ++step) {
      if (takes((first + step) % used)) return &board.entries[last];
    }
    if (used == board.entries.size()) return nullptr;
    if (board.entries_used.compare_exchange_strong(used, used + 1) && takes(used))
      return &board.entries[last];
  }
}

/// This thread's page faults, as of 0.1 ms ago at most.
std::int64_t recent_faults(std::int64_t now) {
  static constinit thread_local std::int64_t faults = 0;
  static constinit thread_local std::int64_t read_at = 0;
  if (rusage usage; now - read_at > millisecond / 10 && ::getrusage(RUSAGE_THREAD, &usage) == 0) {
    faults = usage.ru_minflt;
    read_at = now;
  }
  return faults;
}

/// A vendor's range that its thread never pops ends with the thread. Only the tracer's library has
/// those, and it is never unloaded.
void end_ranges_with_this_thread(Nesting& nesting) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  static pthread_key_t key;
  static bool has_key = false;
  ::pthread_once(&once, [] {
    has_key = ::pthread_key_create(&key, [](void* left) {
                for (const Nesting::Level& level : levels_of(*static_cast<Nesting*>(left))) {
                  if (level.domain != 0) end(level.ticket);
                }
              }) == 0;
  });
  if (has_key) ::pthread_setspecific(key, &nesting);
}

/// A process that has called exec finds the slot of its last program.
Tracer* own_tracer(PhaseTable& board) {
  static constinit Tracer* own = nullptr;
  static constinit pid_t owner = 0;
  if (std::exchange(owner, self.pid) == self.pid) return own;
  for (Tracer& tracer : board.tracers) {
    if (tracer.pid == self.pid) board.retire(tracer);
  }
  const auto found = std::find_if(board.tracers.begin(), board.tracers.end(), [](Tracer& tracer) {
    pid_t none = 0;
    return tracer.pid.compare_exchange_strong(none, self.pid);
  });
  board.has_tracers = true;
  return own = found != board.tracers.end() ? &*found : nullptr;
}

Ticket enter(PhaseTable& board, NodeId parent, std::string_view name, pid_t thread) {
  const NodeId node = node_for(board, parent, name);
  Entry* entry = node != no_node ? take_entry(board) : nullptr;
  if (!entry) {
    board.has_dropped = true;
    return 0;
  }
  const std::int64_t now = nanoseconds();
  self.levels.at_boundary(board, self.pid, now, 0);
  entry->faults_at_start = recent_faults(now);
  entry->node = node;
  entry->pid = self.pid;
  entry->thread = thread;
  entry->at_start = {self.levels.host_level(), board.level[gpu], board.level[pooled],
                     board.level[traced]};
  for (std::size_t gauge = 0; gauge < gauge_count; ++gauge)
    entry->peak[gauge].store(entry->at_start[gauge], std::memory_order_relaxed);
  entry->start.store(nanoseconds(), std::memory_order_release);
  return entry->turn << index_bits | static_cast<Ticket>(entry - board.entries.data());
}

/// Half of the ring is kept for long spans, so that a flood of short ones cannot crowd them out.
void publish(PhaseTable& board, const Span& span) {
  const std::int64_t duration = span.end - span.start;
  const std::size_t room = board.spans.capacity / (duration < millisecond ? 2 : 1);
  if (duration >= board.least_span_nanoseconds && board.spans.written - board.spans_done < room)
    board.spans.add(span);
}

}  // namespace

PhaseTable* own_phase_table() {
  if (self.has_stopped.load(std::memory_order_relaxed)) return nullptr;
  ::pthread_once(&self.once, look_for_the_board);
  return self.board;
}

Nesting* own_nesting() {
  static constinit thread_local Nesting nesting{};
  return &nesting;
}

Ticket push(std::string_view name, std::uint64_t domain) {
  PhaseTable* board = own_phase_table();
  if (!board) return 0;
  Nesting& nesting = nesting_of_this_thread();
  // Those of domain 0 are never popped, and may have been left in any order, or by another thread.
  const auto has_ended = [&](const Nesting::Level& level) {
    return level.domain == 0 && !entry_of(*board, level.ticket);
  };
  if (const auto levels = levels_of(nesting); nesting.size == levels.size())
    nesting.size = std::remove_if(levels.begin(), levels.end(), has_ended) - levels.begin();
  if (nesting.size >= nesting.levels.size()) {
    board->has_dropped = true;
    nesting.size += domain != 0 ? 1 : 0;
    return 0;
  }
  if (domain != 0) end_ranges_with_this_thread(nesting);
  const Ticket ticket = enter(*board, innermost_in(*board, nesting), name, nesting.thread);
  nesting.levels[nesting.size++] = {ticket, domain};
  return ticket;
}

int pop(std::uint64_t domain) {
  if (!own_phase_table()) return -1;
  Nesting& nesting = nesting_of_this_thread();
  const auto levels = levels_of(nesting);
  if (nesting.size == levels.size()) {
    const auto last = std::find_if(levels.rbegin(), levels.rend(),
                                   [&](auto& level) { return level.domain == domain; });
    if (last == levels.rend()) return -1;
    end(last->ticket);
    std::copy(last.base(), levels.end(), last.base() - 1);
  }
  --nesting.size;
  return depth_in(domain);
}

int depth_in(std::uint64_t domain) {
  if (!own_phase_table()) return 0;
  Nesting& nesting = nesting_of_this_thread();
  const auto levels = levels_of(nesting);
  const auto is_of_it = [&](const Nesting::Level& level) { return level.domain == domain; };
  return int(std::count_if(levels.begin(), levels.end(), is_of_it) + nesting.size - levels.size());
}

Ticket start(std::string_view name, Ticket parent) {
  PhaseTable* board = own_phase_table();
  if (!board) return 0;
  Nesting& nesting = nesting_of_this_thread();
  const Entry* outer = entry_of(*board, parent);
  return enter(*board, outer ? outer->node : innermost_in(*board, nesting), name, nesting.thread);
}

void end(Ticket ticket) {
  PhaseTable* board = ticket != 0 ? own_phase_table() : nullptr;
  Entry* entry = board ? entry_of(*board, ticket) : nullptr;
  if (!entry || entry->pid != self.pid) return;
  const std::int64_t now = nanoseconds();
  self.levels.at_boundary(*board, self.pid, now, now - entry->start);
  const Span span{entry->node, entry->pid,           entry->thread, entry->start.exchange(0),
                  now,         entry->at_start[host]};
  if (span.start == 0) return;
  if (span.thread == nesting_of_this_thread().thread)
    board->nodes[span.node % board->nodes.size()].faults +=
        recent_faults(now) - entry->faults_at_start;
  board->settle(*entry, span);
  publish(*board, span);
}

const char* registered(std::string_view name) {
  PhaseTable* board = own_phase_table();
  const NodeId node = board ? node_for(*board, registry, name) : no_node;
  return node != no_node ? board->nodes[node % board->nodes.size()].name.data() : nullptr;
}

void change_level(Gauge gauge, std::int64_t by) {
  PhaseTable* board = own_phase_table();
  if (!board) return;
  if (Tracer* tracer = own_tracer(*board)) tracer->bytes[gauge] += by;
  const std::int64_t bytes = board->level[gauge] += by;
  if (by <= 0) return;
  if (gauge == pooled) board->has_pool.store(true, std::memory_order_relaxed);
  raise_to(board->highest[gauge], bytes);
  board->raise(gauge, bytes, INT64_MAX);
}

void stop() { self.has_stopped = true; }

}  // namespace hiwater::phases
