#pragma once

// The files that the host's library shares with hiwater: one of blocks for each process, and one by
// which they all ask to be looked at.

#include "base/system/snapshot_request.hpp"
#include "protocol/liveness.hpp"
#include "protocol/stack_layout.hpp"

namespace hiwater::trace {

constexpr const char* control_file = "control";
constexpr const char* blocks_prefix = "blocks-";

struct Control {
  SnapshotRequest snapshot_request;

  /// By how much a process must have grown since hiwater last saw it, for that to be a new peak.
  /// It is below 0 while a peak has not been looked at.
  std::atomic<std::int64_t> headroom;
  std::atomic<std::int64_t> least_fall;  ///< Of its blocks, for that to be worth checking.
  std::atomic<std::uint32_t> failures;
  std::atomic<std::uint32_t> forks_leaving;
  /// The clock by which each thread is sampled, or 0 for none.
  std::int32_t cpu_clock;
  std::atomic<std::int64_t> own_cpu_nanoseconds;  ///< Of samples that fell into our own code.
  bool samples_every_tick;
  bool is_overcommit_strict;
  std::atomic<int> dropped_blocks_errno;  ///< Why a process could not follow a block, or 0.
  std::atomic<bool> has_sandboxed_process;
  std::atomic<bool> has_unsafe_signal_stack;  ///< A thread is not sampled for that.
  std::atomic<bool> has_thread_without_timer;
  std::atomic<bool>
      has_lost_its_signal;  ///< A process needed it for itself, and is sampled no more.
  std::atomic<int> not_instrumented_errno;    ///< Why a process could not make its file, or 0.
  std::atomic<std::uint32_t> timers_wanted;   ///< By all threads of the tree so far.
  std::atomic<bool> is_signal_queue_crowded;  ///< When that was last checked.
  std::atomic<bool> new_bypasses_malloc;
};

enum class Source : std::uint8_t {
  heap,
  arrow_heap,
  zeroed_heap,
  arena,        ///< Of Python's small objects, which stands for them as a sample would.
  mapping,      ///< Private and anonymous.
  reservation,  ///< The same with no access, which `mprotect` may give it later.
  file,
  shared,  ///< Anonymous, or a file in memory.
};

struct Block {
  std::uint64_t address;  ///< 0 in a slot that is free.
  std::uint64_t size;
  std::uint64_t serial;  ///< Goes up with each block of the process.
  std::uint64_t file;    ///< The same in all processes that map the same pages.
  std::uint32_t weight;  ///< The bytes that a sample stands for. 0 if it stands for itself.
  Offset stack;
  Source source;

  std::uint64_t bytes() const { return weight != 0 ? weight : size; }
};

struct Failure {
  std::uint64_t bytes;
  Offset stack;
  std::uint32_t number;  ///< Of `Control::failures`. 0 if no request has failed.
};

/// `slots` blocks follow it.
struct BlocksHeader {
  std::int64_t resident_seen;  ///< From hiwater.
  Life life;
  std::uint64_t last_serial;
  std::uint64_t last_inherited;  ///< The serial up to which blocks came through a fork.
  std::uint32_t slots;
  std::uint32_t discards;  ///< How often the program has given pages back with `madvise`.
  Failure failure;
  bool has_exited;
};

}  // namespace hiwater::trace
