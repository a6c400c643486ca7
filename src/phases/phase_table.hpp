#pragma once

// The phase table: a memfd in which a measured command's processes record their phases.
//
// The keeper (the command's parent) holds the file open. Processes find it through /proc, so they
// need no environment variable or descriptor, and their figures survive a kill. The table is
// lock-free, all zero bytes are an empty table, and any process may corrupt it, so readers check
// its indices.
//
// A Node is a phase's name under one parent, with its totals. An Entry is one visit to a phase
// while it is open. Every memory reading, by a process or by hiwater, raises the peaks of the open
// entries. When a visit ends, its Entry is added to the Node and freed, and a Span is queued for
// the timeline.
//
// Example: "step 1" starts at 100 MiB and peaks at 150, and "step 2" starts at 140 and peaks at
// 160. Their Nodes have growths of 50 and 20 MiB. See names.hpp for when they are reported as one.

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

/// The memory levels that are tracked. hiwater samples the first two: the tree's resident memory,
/// and its GPU memory according to the driver. The injected library counts the others: live bytes
/// in pools' blocks, and live bytes allocated through the GPU API.
enum Gauge : std::size_t { host, gpu, pooled, traced, gauge_count };
constexpr std::size_t observed_gauges = 2;

using Counter = std::atomic<std::int64_t>;

/// An atomic maximum.
inline void raise_to(Counter& counter, std::int64_t value) {
  for (std::int64_t known = counter.load(std::memory_order_relaxed);
       known < value && !counter.compare_exchange_weak(known, value);)
    continue;
}

using NodeId = std::uint32_t;
constexpr NodeId no_node = 0;
/// The parent of nodes that only store an interned name.
constexpr NodeId interned_parent = UINT32_MAX;

constexpr std::uint32_t max_depth = 32;

using Name = std::array<char, 96>;

/// A phase name under one parent, with the totals of its finished entries.
struct Node {
  struct Levels {
    Counter peak;
    Counter growth;    ///< The most that one entry rose above its starting level.
    Counter risen_to;  ///< The highest peak of an entry that grew.
  };

  NodeId parent;
  std::uint32_t depth;  ///< 1 at the top.
  Name name;
  NodeId family;  ///< For a name with numbers, the node of the same name without them.
  std::atomic<std::uint32_t> members;  ///< For such a family, how many numbered names it has had.
  std::atomic<pid_t> first_pid;
  std::atomic<bool> has_recurred;  ///< The process that entered it first has entered it again.
  Counter count;
  Counter nanoseconds;
  Counter faults;  ///< Page faults of the threads while they were in the phase.
  std::array<Levels, gauge_count> levels;
};

/// One visit to a phase, while it is open.
struct alignas(64) Entry {
  std::atomic<std::uint64_t> generation;  ///< Odd while the entry is in use.
  Counter start;                          ///< In nanoseconds. 0 unless the other members are valid.
  NodeId node;
  pid_t pid;
  pid_t thread;
  std::int64_t faults_at_start;
  std::array<std::int64_t, gauge_count> at_start;
  std::array<Counter, gauge_count> peak;
};

/// A finished entry. Times are in nanoseconds.
struct Span {
  NodeId node;
  pid_t pid;
  pid_t thread;
  std::int64_t start;
  std::int64_t end;
  std::int64_t host_at_start;
};

/// A ring buffer of the latest items, for any number of readers.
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

  /// Calls `take` for each fully written item after the first `done`. Returns the next `done`.
  template <class Take>
  std::uint64_t read(std::uint64_t done, Take take) const {
    const std::uint64_t last = written;
    for (std::uint64_t back = std::min<std::uint64_t>(last - done, size); back-- > 0;) {
      if (slots[(last - back) % size].number == last - back) take(slots[(last - back) % size].item);
    }
    return last;
  }
};

/// How a process asks hiwater to sample a level that the process cannot read itself.
struct Observer {
  SnapshotRequest snapshot_request;
  std::atomic<bool> is_listening;
  Counter missed_requests;  ///< Boundaries at which a request was skipped or timed out.
};

/// The tree's level at hiwater's last tick, less the RSS of process `pid`.
struct RestOfTree {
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
  std::array<Counter, gauge_count> highest;  ///< Of traced gauges, since hiwater last read it.
  std::atomic<bool> has_tracers;
  std::atomic<bool> has_pool;
  std::array<Observer, observed_gauges> observers;

  std::atomic<std::uint32_t> last_node;
  std::atomic<std::uint32_t> entries_used;
  std::atomic<std::uint32_t> names_with_digits;
  std::atomic<bool> has_dropped;  ///< A phase was left out for lack of room.

  std::atomic<std::uint64_t> spans_read;  ///< How many spans hiwater has read.
  Counter min_span_nanoseconds;           ///< Shorter spans are not queued.

  std::array<RestOfTree, 1024> rest_of_tree;  ///< Terminated by a pid of 0.
  std::array<Tracer, 256> tracers;
  std::array<std::atomic<pid_t>, 256> polled;  ///< Pids whose RSS hiwater polls. 0 is free.
  Ring<Span, 8192> spans;
  std::array<std::atomic<NodeId>, 16384> nodes_by_hash;
  std::array<Node, 8192> nodes;
  std::array<Entry, 4096> entries;

  std::span<Entry> used_entries() {
    return std::span(entries).first(std::min<std::size_t>(entries_used, entries.size()));
  }

  /// The gauge that `allocator_peak` reports.
  Gauge live_gauge() const { return has_pool ? pooled : traced; }

  NodeId node_count() const { return std::min<NodeId>(last_node + 1, NodeId(nodes.size())); }

  /// The tree's memory apart from process `pid`, if hiwater's last tick saw that process.
  std::optional<std::int64_t> rest_of_tree_for(pid_t pid) const;

  /// Raises to `bytes` the peaks of the entries that began by `began_by_ns` or belong to `or_pid`.
  void raise_peaks(Gauge gauge, std::int64_t bytes, std::int64_t began_by_ns, pid_t or_pid = 0);

  /// Adds an entry's figures to its node, and frees the entry. The caller has zeroed its `start`.
  void finish_entry(Entry& entry, const Span& span);

  /// Subtracts an exited process's bytes from the traced levels, and frees its slot.
  void retire(Tracer& tracer);
};

/// Creates the memfd, which stays open in this process and closes on exec.
void create_phase_table();

/// Null unless that process holds a phase table open.
PhaseTable* map_phase_table_of(pid_t keeper);
void unmap_phase_table(PhaseTable* table);

/// Maps the table of the nearest keeper among this process's ancestors. Null if there is none.
PhaseTable* map_nearest_phase_table();

/// This process's pid in the namespace of /proc, or 0.
pid_t own_pid();

}  // namespace hiwater::phases
