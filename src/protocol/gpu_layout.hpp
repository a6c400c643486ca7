#pragma once

// The layout of the GPU trace: one file that every traced process maps and updates, and that
// hiwater reads. It holds running totals for each call stack, not a log of calls, so it stays small
// and survives a kill. A `Header` is followed by `ProcessEntry` and `StackEntry` records, which are
// appended under the header's mutex, linked by offsets, and never moved or removed.
//
// A report needs every stack's bytes at the peak, but copying them at each new peak would be slow.
// So a snapshot is lazy, like copy-on-write: taking one only increments a serial in the header, and
// a stack saves its live amount just before its next change. A stack's amount in the snapshot is
// `saved` if the saved serial equals the header's, and `live` otherwise.
//
// Example: stack A allocates 100 MiB (a peak, serial 1), then stack B 50 MiB (serial 2). Before A
// frees its memory, it saves {100 MiB, serial 2}. B still has serial 1, so it has not changed since
// the peak. The peak of 150 MiB is A's saved 100 MiB plus B's live 50 MiB.

#include <pthread.h>

#include <array>
#include <cstdint>
#include <cstdlib>
#include <cstring>

#include "protocol/floors.hpp"
#include "protocol/liveness.hpp"
#include "protocol/stack_layout.hpp"

namespace hiwater::trace {

constexpr const char* file_name = "trace";
constexpr const char* pools_script = "pools.py";
/// A process that drops records creates a folder in this one, named after the errno. `mkdir` needs
/// no descriptor or memory, so it works when those have run out.
constexpr const char* dropped_prefix = "dropped/";

constexpr std::size_t max_trace_bytes = std::size_t{256} << 20U;
constexpr std::size_t growth_bytes = std::size_t{64} << 10U;  // The file grows by this much.

enum class Api : std::uint32_t { opencl, cuda, hip };
constexpr std::array api_names{"OpenCL", "CUDA", "HIP"};

/// Limits of a trace that the user is told about, even if no records were dropped.
enum class Caveat : std::uint32_t {
  graph_allocates,
  yielded_to_profiler,
  has_arrays,
  cupy_thread_unseen
};
constexpr std::array caveat_texts{
    "a graph allocates memory, by a node or under stream capture; that is not counted",
    "CUDA was traced only until the program's own profiler, such as torch.profiler, asked for "
    "CUPTI",
    "only the driver knows the size of a CUDA or HIP array, so arrays are not counted",
    "a thread that began before CuPy was imported used its pool, and shows only what it made the "
    "pool take; import CuPy before starting threads"};

struct Amount {
  std::int64_t bytes;
  std::int64_t count;
};

/// The known caching allocators. Those up to `pyopencl` can report their individual blocks.
enum class Pool : std::uint8_t { none, pytorch, cupy, rmm, pyopencl, rmm_arena, xla };
constexpr std::size_t pool_count = 7;

/// The level at which memory is counted: allocations from the driver API, the blocks that pools
/// hand out, or the total that pools report as reserved.
enum Tier : std::uint8_t { api_tier, block_tier, reserve_tier, tier_count };

/// The events at which every stack's amount is recorded: a tier's peak, or its last failure.
enum SnapshotKind : std::uint8_t {
  api_peak,
  block_peak,
  api_failure,
  block_failure,
  snapshot_kind_count
};
using SnapshotSerials = std::array<std::uint64_t, snapshot_kind_count>;

/// A device, by its index within one process. Other processes may number it differently.
struct Device {
  bool is_opencl;
  std::uint8_t index;
};

/// The variables that choose which GPUs a process sees.
struct VisibleDevices {
  using List = std::array<char, 352>;  ///< Empty if the variable is not set. Eight UUIDs fit.
  List cuda;
  List hip;
  List rocr;

  void read_environment() {
    const auto copy = [](List& list, const char* variable) {
      if (const char* value = std::getenv(variable))
        std::memcpy(list.data(), value, ::strnlen(value, list.size() - 1));
    };
    copy(cuda, "CUDA_VISIBLE_DEVICES");
    copy(hip, "HIP_VISIBLE_DEVICES");
    copy(rocr, "ROCR_VISIBLE_DEVICES");
  }
};

/// The settings in a process's environment that change how a pool behaves.
struct PoolSettings {
  bool is_pytorch_cache_off;
  bool is_xla_pool_off;
  bool has_expandable_segments;

  static PoolSettings from_environment() {
    const auto contains = [](const char* variable, const char* text) {
      const char* value = std::getenv(variable);
      return value && std::strstr(value, text);
    };
    PoolSettings settings{contains("PYTORCH_NO_CUDA_MEMORY_CACHING", "1"),
                          contains("XLA_PYTHON_CLIENT_ALLOCATOR", "platform"), false};
    for (const char* variable :
         {"PYTORCH_ALLOC_CONF", "PYTORCH_CUDA_ALLOC_CONF", "PYTORCH_HIP_ALLOC_CONF"})
      settings.has_expandable_segments |= contains(variable, "expandable_segments:True");
    return settings;
  }

  bool turns_off(Pool pool) const {
    return pool == Pool::pytorch ? is_pytorch_cache_off : pool == Pool::xla && is_xla_pool_off;
  }
};

struct FailedAllocation {
  std::int64_t bytes;
  Device device;
  Pool pool;
  bool is_too_large;                 ///< The driver refuses that size whatever it has free.
  std::int64_t device_free;          ///< In bytes.
  std::int64_t device_size;          ///< In bytes. 0 if the size and the free bytes are unknown.
  std::int64_t empty_segment_bytes;  ///< In segments that the pool kept, though they had no block.

  Offset stack;
  Offset process;
  std::uint64_t tick;
  std::int64_t nanoseconds;
};

struct Header {
  pthread_mutex_t mutex;   ///< Robust and process-shared. It guards the whole file.
  std::uint64_t used;      ///< The bytes of the file that hold entries.
  std::uint64_t reserved;  ///< The bytes of the file that have disk space.
  std::array<std::int64_t, tier_count> live_bytes;
  std::array<std::int64_t, tier_count> peak_bytes;
  std::int64_t unfreed_unsized;              ///< The number of live arrays and graph allocations.
  SnapshotSerials snapshot_serials;          ///< Of each kind's latest. 0 if none.
  std::array<FailedAllocation, 2> failures;  ///< The API's last, then a pool's last.
  Offset running_processes;                  ///< The head of a list of `ProcessEntry`.
  Offset stacks;                             ///< The head of a list of `StackEntry`.
  std::array<bool, api_names.size()> attached;
  std::array<bool, caveat_texts.size()> caveats;
  bool has_sandboxed_caller;            ///< An unrecorded process used a GPU. Needs no lock.
  std::array<char, 512> error_message;  ///< The first error, such as a failure to attach.

  // From hiwater to the tracers.
  std::array<char, 8192> cupti_paths;          ///< Candidates for libcupti, one a line.
  bool is_cupti_chosen;                        ///< The user named them, so no others are tried.
  std::array<char, 4096> user_injection_path;  ///< The user's CUDA_INJECTION64_PATH.
};

struct ProcessEntry {
  Offset next_running;
  Liveness liveness;
  std::array<std::int64_t, tier_count> live_bytes;
  std::uint64_t tick;                    ///< Goes up at each allocation.
  std::int64_t cpu_nanoseconds;          ///< The process's CPU time at about its last allocation.
  std::int64_t cpu_read_at_nanoseconds;  ///< When that was read.
  std::int64_t final_cpu_nanoseconds;    ///< 0 unless the process has called `exit`.
  bool retired;  ///< The process has ended, and its bytes have left the header's totals.
  SnapshotSerials final_serials;   ///< Later snapshots leave this process out.
  VisibleDevices visible_devices;  ///< As of the first allocation.
  PoolSettings pool_settings;      ///< Likewise.
};

/// Identifies a `StackEntry` within its process.
struct StackKey {
  Offset stack;  ///< In the frame tree.
  Device device;
  Tier tier;
  Pool pool;
  Api api;

  /// An allocation that belongs to no pool is live memory in itself, so it counts in the block tier
  /// too.
  bool is_plain_buffer() const { return tier == api_tier && pool == Pool::none; }
};

struct StackEntry {
  struct Saved {
    Amount amount;
    std::uint64_t number;  ///< The snapshot's serial.
  };

  Offset next;
  Offset process;
  StackKey key;
  Amount live;   ///< Not yet freed by the driver.
  Amount owned;  ///< The part of `live` that the program has not released.

  /// `live` as of a snapshot of each kind, saved at the first change after that snapshot.
  std::array<Saved, snapshot_kind_count> saved;

  std::int64_t pinned;  ///< Its share of its segments' free bytes, at a pool's last failure.

  std::int64_t allocations;
  std::int64_t highest_bytes;
  Floors floors;
  std::int64_t first_allocated_nanoseconds;
  std::int64_t last_allocated_nanoseconds;
  std::int64_t released_nanoseconds;  ///< The first free since the last allocation, or 0.

  /// The maximum number of allocations that one thread owned at once in one context. It tells a
  /// handle that is created repeatedly from one handle for each thread or context.
  std::int64_t max_owned_per_creator;
};

}  // namespace hiwater::trace
