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
#include "phases/syscall_guard.hpp"

namespace hiwater::phases {
namespace {

struct ThisProcess {
  pthread_once_t once = PTHREAD_ONCE_INIT;
  PhaseTable* table = nullptr;
  pid_t pid = 0;
  LevelReader levels;
  std::atomic<bool> has_stopped = false;
};

constinit ThisProcess self;

void find_phase_table() {
  const SyscallGuard guard;
  with_files([] { self.table = map_nearest_phase_table(); });
  if (self.table) {
    self.pid = own_pid();
    ::pthread_atfork(nullptr, nullptr, [] {
      if (self.has_stopped) return;
      self.pid = own_pid();
      self.levels.reset();
    });
  }
}

/// A ticket holds an entry's generation in its high bits, and the entry's index in its low bits.
constexpr unsigned index_bits = 16;

/// Null once the ticket's entry has ended.
Entry* entry_of(PhaseTable& table, Ticket ticket) {
  const auto index = static_cast<std::uint16_t>(ticket);
  Entry& entry = table.entries[index % table.entries.size()];
  return ticket != 0 && entry.generation == ticket >> index_bits ? &entry : nullptr;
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

/// The stored part of the stack. Deeper levels are only counted.
std::span<Nesting::Level> levels_of(Nesting& nesting) {
  return std::span(nesting.levels).first(std::min(nesting.size, nesting.levels.size()));
}

NodeId innermost_in(PhaseTable& table, Nesting& nesting) {
  for (std::size_t at = levels_of(nesting).size(); at-- > 0;) {
    if (const Entry* entry = entry_of(table, nesting.levels[at].ticket)) return entry->node;
  }
  return no_node;
}

/// Claims a free entry, or returns null. Each thread starts at its last one, to avoid contention.
Entry* claim_entry(PhaseTable& table) {
  static constinit thread_local std::uint32_t last = 0;
  const auto try_claim = [&](std::uint32_t index) {
    std::uint64_t generation =
        table.entries[last = index].generation.load(std::memory_order_relaxed);
    return generation % 2 == 0 &&
           table.entries[index].generation.compare_exchange_strong(generation, generation + 1);
  };
  for (;;) {
    std::uint32_t used = table.entries_used;
    if (used > table.entries.size()) return nullptr;
    for (std::uint32_t step = 0, first = last; step < used; ++step) {
      if (try_claim((first + step) % used)) return &table.entries[last];
    }
    if (used == table.entries.size()) return nullptr;
    if (table.entries_used.compare_exchange_strong(used, used + 1) && try_claim(used))
      return &table.entries[last];
  }
}

/// This thread's page faults, as of 0.1 ms ago at most.
std::int64_t recent_faults(std::int64_t now) {
  static constinit thread_local std::int64_t faults = 0;
  static constinit thread_local std::int64_t read_at_ns = 0;
  if (rusage usage;
      now - read_at_ns > millisecond / 10 && ::getrusage(RUSAGE_THREAD, &usage) == 0) {
    faults = usage.ru_minflt;
    read_at_ns = now;
  }
  return faults;
}

/// Makes NVTX and ROCTx ranges that a thread never pops end when it exits. The key's destructor is
/// safe: only the injected library has such ranges, and it is never unloaded.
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

/// Returns this process's slot, or null. After an exec, the previous program's slot is freed first.
Tracer* own_tracer(PhaseTable& table) {
  static constinit Tracer* own = nullptr;
  static constinit pid_t owner = 0;
  if (std::exchange(owner, self.pid) == self.pid) return own;
  for (Tracer& tracer : table.tracers) {
    if (tracer.pid == self.pid) table.retire(tracer);
  }
  const auto found = std::find_if(table.tracers.begin(), table.tracers.end(), [](Tracer& tracer) {
    pid_t none = 0;
    return tracer.pid.compare_exchange_strong(none, self.pid);
  });
  table.has_tracers = true;
  return own = found != table.tracers.end() ? &*found : nullptr;
}

Ticket enter(PhaseTable& table, NodeId parent, std::string_view name, pid_t thread) {
  const NodeId node = node_for(table, parent, name);
  Entry* entry = node != no_node ? claim_entry(table) : nullptr;
  if (!entry) {
    table.has_dropped = true;
    return 0;
  }
  Node& totals = table.nodes[node % table.nodes.size()];
  if (pid_t first = totals.first_pid.load(std::memory_order_relaxed); first == 0) {
    totals.first_pid.compare_exchange_strong(first, self.pid);
  } else if (first == self.pid) {
    totals.has_recurred.store(true, std::memory_order_relaxed);
  }
  const std::int64_t now = nanoseconds();
  self.levels.at_boundary(table, self.pid, now, 0);
  entry->faults_at_start = recent_faults(now);
  entry->node = node;
  entry->pid = self.pid;
  entry->thread = thread;
  entry->at_start = {self.levels.host_level(), table.level[gpu], table.level[pooled],
                     table.level[traced]};
  for (std::size_t gauge = 0; gauge < gauge_count; ++gauge)
    entry->peak[gauge].store(entry->at_start[gauge], std::memory_order_relaxed);
  entry->start.store(nanoseconds(), std::memory_order_release);
  return entry->generation << index_bits | static_cast<Ticket>(entry - table.entries.data());
}

/// Half of the ring is kept for long spans, so that a flood of short ones cannot crowd them out.
void publish(PhaseTable& table, const Span& span) {
  const std::int64_t duration = span.end - span.start;
  const std::size_t max_queued = table.spans.capacity / (duration < millisecond ? 2 : 1);
  if (duration >= table.min_span_nanoseconds && table.spans.written - table.spans_read < max_queued)
    table.spans.add(span);
}

}  // namespace

PhaseTable* own_phase_table() {
  if (self.has_stopped.load(std::memory_order_relaxed)) return nullptr;
  ::pthread_once(&self.once, find_phase_table);
  return self.table;
}

Nesting* own_nesting() {
  static constinit thread_local Nesting nesting{};
  return &nesting;
}

Ticket push(std::string_view name, std::uint64_t domain) {
  PhaseTable* table = own_phase_table();
  if (!table) return 0;
  Nesting& nesting = nesting_of_this_thread();
  // Phases of domain 0 are never popped, and may end in any order or on another thread, so drop the
  // ended ones here.
  const auto has_ended = [&](const Nesting::Level& level) {
    return level.domain == 0 && !entry_of(*table, level.ticket);
  };
  if (const auto levels = levels_of(nesting); nesting.size == levels.size())
    nesting.size = std::remove_if(levels.begin(), levels.end(), has_ended) - levels.begin();
  if (nesting.size >= nesting.levels.size()) {
    table->has_dropped = true;
    nesting.size += domain != 0 ? 1 : 0;
    return 0;
  }
  if (domain != 0) end_ranges_with_this_thread(nesting);
  const Ticket ticket = enter(*table, innermost_in(*table, nesting), name, nesting.thread);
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
  const auto is_in_domain = [&](const Nesting::Level& level) { return level.domain == domain; };
  return int(std::count_if(levels.begin(), levels.end(), is_in_domain) + nesting.size -
             levels.size());
}

Ticket start(std::string_view name, Ticket parent) {
  PhaseTable* table = own_phase_table();
  if (!table) return 0;
  Nesting& nesting = nesting_of_this_thread();
  const Entry* outer = entry_of(*table, parent);
  return enter(*table, outer ? outer->node : innermost_in(*table, nesting), name, nesting.thread);
}

void end(Ticket ticket) {
  PhaseTable* table = ticket != 0 ? own_phase_table() : nullptr;
  Entry* entry = table ? entry_of(*table, ticket) : nullptr;
  if (!entry || entry->pid != self.pid) return;
  const std::int64_t now = nanoseconds();
  self.levels.at_boundary(*table, self.pid, now, now - entry->start);
  const Span span{entry->node, entry->pid,           entry->thread, entry->start.exchange(0),
                  now,         entry->at_start[host]};
  if (span.start == 0) return;
  if (span.thread == nesting_of_this_thread().thread)
    table->nodes[span.node % table->nodes.size()].faults +=
        recent_faults(now) - entry->faults_at_start;
  table->finish_entry(*entry, span);
  publish(*table, span);
}

const char* registered(std::string_view name) {
  PhaseTable* table = own_phase_table();
  const NodeId node = table ? node_for(*table, interned_parent, name) : no_node;
  return node != no_node ? table->nodes[node % table->nodes.size()].name.data() : nullptr;
}

void change_level(Gauge gauge, std::int64_t by) {
  PhaseTable* table = own_phase_table();
  if (!table) return;
  if (Tracer* tracer = own_tracer(*table)) tracer->bytes[gauge] += by;
  const std::int64_t bytes = table->level[gauge] += by;
  if (by <= 0) return;
  if (gauge == pooled) table->has_pool.store(true, std::memory_order_relaxed);
  raise_to(table->highest[gauge], bytes);
  table->raise_peaks(gauge, bytes, INT64_MAX);
}

void stop() { self.has_stopped = true; }

}  // namespace hiwater::phases
