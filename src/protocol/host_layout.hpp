#pragma once

// The layout of the files that the host profiler shares with hiwater. All processes map one
// `Control` file. Each also has a blocks file: a `BlocksHeader`, then slots for its live sampled
// allocations and mappings. hiwater reads the slots without a lock, so a writer sets a slot's
// `address` last and clears it first.
//
// hiwater takes a snapshot from outside: it reads the blocks and finds their resident pages. A peak
// ends with a free or an exit, which polling would miss. So hiwater publishes each process's last
// seen RSS, and the headroom by which the tree may grow before a new snapshot is needed. Before it
// releases memory or exits, a process compares its RSS growth with the headroom. If the growth is
// larger, the process requests a snapshot and waits until hiwater has taken it.
//
// Example: the peak's snapshot was taken at 500 MiB, and a rise of 2 MiB is worth another. The tree
// is at 480 MiB, so the headroom is 22 MiB. A process last seen at 300 MiB is about to free a large
// block. At an RSS of 310 MiB it goes ahead; at 330 MiB it first waits for a snapshot.

#include "base/system/snapshot_request.hpp"
#include "protocol/event_ring.hpp"
#include "protocol/liveness.hpp"
#include "protocol/stack_layout.hpp"

namespace hiwater::trace {

constexpr const char* control_file = "control";
constexpr const char* blocks_prefix = "blocks-";

struct Control {
  SnapshotRequest snapshot_request;

  /// The RSS growth of a process, since hiwater last saw it, that makes a new peak. Negative while
  /// a peak has no snapshot yet. INT64_MAX while hiwater is not listening.
  std::atomic<std::int64_t> headroom_bytes;
  std::atomic<std::int64_t> min_drop_bytes;  ///< A smaller drop in tracked bytes skips the check.
  std::atomic<std::uint32_t> failures;       ///< Counts the failed allocations that were recorded.
  std::atomic<std::uint32_t> fork_exits;     ///< Counts exits of forks that may hold copied pages.
  /// The clock of the CPU sampling timers, or 0 for no CPU sampling.
  std::int32_t cpu_clock;
  bool samples_every_tick;     ///< Sample CPU time at every kernel tick, and never slow down.
  bool keeps_finest_sampling;  ///< Sample allocations at the highest rate, whatever it costs.
  bool is_overcommit_strict;   ///< vm.overcommit_memory is 2.
  std::atomic<int> dropped_blocks_errno;  ///< Why a process could not track a block, or 0.
  std::atomic<bool> has_lost_a_hook;
  std::atomic<bool> has_sandboxed_process;
  std::atomic<bool> has_unsafe_signal_stack;  ///< Such a thread is not sampled.
  std::atomic<bool> has_thread_without_timer;
  std::atomic<bool> has_lost_sampling_signal;   ///< A process needed it, and is not sampled.
  std::atomic<int> not_instrumented_errno;      ///< Why a process could not make its file, or 0.
  std::atomic<std::uint32_t> timers_requested;  ///< By the whole tree, so far.
  std::atomic<bool> is_signal_queue_crowded;    ///< As of the last check.
  std::atomic<bool> new_bypasses_malloc;        ///< The allocator has its own `operator new`.

  EventRing events;
};

/// How a block was allocated. The sources up to `zeroed_heap` are heap allocations.
enum class Source : std::uint8_t {
  heap,
  arrow_heap,
  python_heap,
  zeroed_heap,
  arena,          ///< A pymalloc arena whose objects are not sampled. It stands in for them.
  sampled_arena,  ///< A pymalloc arena whose objects are sampled. It bounds their total.
  mapping,        ///< Private and anonymous.
  reservation,    ///< Private, anonymous and PROT_NONE. `mprotect` may give access later.
  file,
  shared,  ///< Shared anonymous memory, or a file on tmpfs.
};

struct Block {
  std::uint64_t address;  ///< 0 in a slot that is free.
  std::uint64_t size;
  std::uint64_t serial;      ///< Goes up with each block of the process.
  std::int64_t nanoseconds;  ///< When it was allocated, on the monotonic clock.
  std::uint64_t file;        ///< Identifies the backing file or shared mapping, across processes.
  std::uint32_t weight;      ///< The bytes that a sampled block represents. 0 if only its own size.
  Offset stack;
  Source source;

  std::uint64_t bytes() const { return weight != 0 ? weight : size; }
};

inline std::uint64_t id_of_file(const struct stat& file) {
  return hash_combine(hash_combine(1, file.st_dev), file.st_ino);
}

struct SharedMapping {
  std::uint64_t file;  ///< 0 in an unused entry.
  Offset stack;
};

struct Failure {
  std::uint64_t bytes;
  Offset stack;
  std::uint32_t number;  ///< The value of `Control::failures`, or 0 if nothing has failed.
};

/// Followed in the file by `slots` instances of `Block`.
struct BlocksHeader {
  std::int64_t last_seen_rss_bytes;  ///< Written by hiwater.
  Liveness liveness;
  std::uint64_t last_serial;
  std::uint64_t last_inherited;   ///< Blocks up to this serial were inherited through a fork.
  std::uint64_t allocated_bytes;  ///< Of all blocks so far, freed or not.
  std::int64_t
      live_bytes;  ///< Of the blocks in the slots. It stands still once `is_exiting` is set.
  std::uint32_t slots;
  std::uint32_t discards;  ///< How often the program has given pages back with `madvise`.
  Failure failure;
  /// The latest mappings of shared memory, since its pages can outlive a mapping that no snapshot
  /// saw.
  std::array<SharedMapping, 32> recent_shared_mappings;
  bool is_exiting;  ///< It has called `exit`, or Python has begun to free its modules.
  bool has_exited;
};

}  // namespace hiwater::trace
