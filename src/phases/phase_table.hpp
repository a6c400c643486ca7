#pragma once

// The board: a file in memory on which a command's processes keep the figures of their phases. Its
// keeper holds it open, and they find it through /proc, so they need no variable or descriptor.
// Nothing on it has a lock, and all zero bytes are an empty one.

#include <sys/types.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <optional>
#include <span>

#include "base/system/snapshot_request.hpp"

namespace hiwater::phases {

constexpr const char* keeper_name = "hw-keeper";
/// A program may have another release's library, so any change to the layout needs a new name.
constexpr const char* phase_table_name = "hiwater-phases-2";

/// The levels that are followed. hiwater reads the first two: the tree's resident memory, and what
/// the driver gives for its GPUs. Tracing gives the bytes of pools' blocks, and of the API's own.
enum Gauge : std::size_t { host, gpu, pooled, traced, gauge_count };
constexpr std::size_t observed_gauges = 2;

using Counter = std::atomic<std::int64_t>;

inline void raise_to(Counter& counter, std::int64_t value) {
  for (std::int64_t known = counter.load(std::memory_order_relaxed);
       known < value && !counter.compare_exchange_weak(known, value);)
    continue;
}

using NodeId = std::uint32_t;
constexpr NodeId no_node = 0;
/// The parent of nodes that only hold a name for later.
constexpr NodeId registry = UINT32_MAX;

constexpr std::uint32_t most_levels = 32;

using Name = std::array<char, 96>;

/// A name under one parent, with the figures of its entries that have ended.
struct Node {
  struct Levels {
    Counter peak;
    Counter growth;
    Counter risen_to;  ///< The highest peak of an entry that grew.
  };

  NodeId parent;
  std::uint32_t depth;  ///< 1 at the top.
  Name name;
  Counter count;
  Counter nanoseconds;
  Counter faults;  ///< Of the threads that were in it.
  std::array<Levels, gauge_count> levels;
};

/// One stay in a phase, while it lasts.
struct alignas(64) Entry {
  std::atomic<std::uint64_t> turn;  ///< Odd while it is taken.
  Counter start;                    ///< In nanoseconds. 0 unless the rest is valid.
  NodeId node;
  pid_t pid;
  pid_t thread;
  std::int64_t faults_at_start;
  std::array<std::int64_t, gauge_count> at_start;
  std::array<Counter, gauge_count> peak;
};

/// An entry that has ended.
struct Span {
  NodeId node;
  pid_t pid;
  pid_t thread;
  std::int64_t start;
  std::int64_t end;
  std::int64_t host_at_start;
};

/// The latest items, for any number of readers.
template <class Item, std::size_t size>
struct Ring {
  static constexpr std::size_t capacity = size;

  struct Slot {
    std::atomic<std::uint64_t> number;
    Item item;
  };

  std::atomic<std::uint64_t> written;
  std::array<Slot, size> slots;

  void add(const Item& item) {
    const std::uint64_t number = ++written;
    slots[number % size].item = item;
    slots[number % size].number.store(number, std::memory_order_release);
  }

  /// Hands on those after the first `done` that are whole, and returns how many are done then.
  template <class Take>
  std::uint64_t read(std::uint64_t done, Take take) const {
    const std::uint64_t last = written;
    for (std::uint64_t back = std::min<std::uint64_t>(last - done, size); back-- > 0;) {
      if (slots[(last - back) % size].number == last - back) take(slots[(last - back) % size].item);
    }
    return last;
  }
};

/// How a process learns a level that only hiwater can read.
struct Observer {
  SnapshotRequest snapshot_request;
  std::atomic<bool> is_listening;
  Counter unasked;  ///< Goes up at each boundary that could not afford to ring.
};

/// What the tree held at hiwater's last tick, beyond one process's own size.
struct Others {
  std::atomic<pid_t> pid;
  Counter bytes;
};

/// One process's part of the traced levels.
struct Tracer {
  std::atomic<pid_t> pid;  ///< 0 in a free slot.
  std::array<Counter, gauge_count> bytes;
};

struct PhaseTable {
  std::array<Counter, gauge_count> level;
  std::array<Counter, gauge_count> highest;  ///< Of a traced level, since hiwater last took it.
  std::atomic<bool> has_tracers;
  std::atomic<bool> has_pool;
  std::array<Observer, observed_gauges> observers;

  std::atomic<std::uint32_t> last_node;
  std::atomic<std::uint32_t> entries_used;
  std::atomic<std::uint32_t> names_with_digits;
  std::atomic<bool> has_dropped;

  std::atomic<std::uint64_t> spans_done;
  Counter least_span_nanoseconds;

  std::array<Others, 1024> others;  ///< Up to a pid of 0.
  std::array<Tracer, 256> tracers;
  std::array<std::atomic<pid_t>, 256> polled;  ///< Processes with phases. 0 in a free slot.
  Ring<Span, 8192> spans;
  std::array<std::atomic<NodeId>, 16384> nodes_by_hash;
  std::array<Node, 8192> nodes;
  std::array<Entry, 4096> entries;

  std::span<Entry> used_entries() {
    return std::span(entries).first(std::min<std::size_t>(entries_used, entries.size()));
  }

  /// The one that `allocator_peak` is of.
  Gauge live_gauge() const { return has_pool ? pooled : traced; }

  NodeId node_count() const { return std::min<NodeId>(last_node + 1, NodeId(nodes.size())); }

  /// What the tree held beside that process at hiwater's last tick, if it was seen then.
  std::optional<std::int64_t> others_of(pid_t pid) const;

  /// Gives a level to the entries that had begun by `moment`, and to all of one process's.
  void raise(Gauge gauge, std::int64_t bytes, std::int64_t moment, pid_t all_of = 0);

  /// Adds an entry's figures to its node, and frees it. Its `start` has been taken from it.
  void settle(Entry& entry, const Span& span);

  /// What a process held has gone with it.
  void retire(Tracer& tracer);
};

/// Makes the file, which stays open in this process and closes at an exec.
void create_phase_table();

/// Null unless that process keeps one.
PhaseTable* map_phase_table_of(pid_t keeper);
void unmap_phase_table(PhaseTable* board);

/// That of the nearest keeper above this process, or null.
PhaseTable* map_nearest_phase_table();

/// As /proc numbers it, or 0.
pid_t own_pid();

}  // namespace hiwater::phases
