#pragma once

// The file that the GPU tracers share with hiwater. It holds totals for each distinct stack, not a
// log of calls.

#include <pthread.h>

#include <array>
#include <cstdint>
#include <cstdlib>

#include "protocol/floors.hpp"
#include "protocol/liveness.hpp"
#include "protocol/stack_layout.hpp"

namespace hiwater::trace {

constexpr const char* file_name = "trace";
constexpr const char* pools_script = "pools.py";
/// Each folder in this one says that records were dropped, and is named after the errno. Making one
/// needs no descriptor or memory.
constexpr const char* dropped_prefix = "dropped/";

constexpr std::size_t most_bytes = std::size_t{256} << 20U;
constexpr std::size_t growth_bytes = std::size_t{64} << 10U;

enum class Api : std::uint32_t { opencl, cuda, hip };
constexpr std::array api_names{"OpenCL", "CUDA", "HIP"};

/// What the user should know of a trace that is whole.
enum class Caveat : std::uint32_t { graph_allocates, gave_way_to_profiler, has_arrays };
constexpr std::array caveat_texts{
    "a graph allocates memory, by a node or under stream capture; that is not counted",
    "CUDA was traced only until the program's own profiler, such as torch.profiler, asked for "
    "CUPTI",
    "only the driver knows the size of a CUDA or HIP array, so arrays are not counted"};

struct Amount {
  std::int64_t bytes;
  std::int64_t count;
};

/// The caching allocators that we know. All up to `pyopencl` can report their blocks.
enum class Pool : std::uint8_t { none, pytorch, cupy, rmm, pyopencl, rmm_arena, xla };
constexpr std::size_t pool_count = 7;

/// What is counted: the API's allocations, the blocks that pools hand out of those, or all that
/// pools say they have.
enum Tier : std::uint8_t { of_api, of_blocks, of_reserves, tier_count };

/// The moments at which every stack's amount is kept.
enum Moment : std::uint8_t { api_peak, block_peak, api_failure, block_failure, moment_count };
using MomentNumbers = std::array<std::uint64_t, moment_count>;

/// As its process numbers it.
struct Device {
  bool is_opencl;
  std::uint8_t index;
};

/// The list by which this process numbers its GPUs, or an empty text.
inline const char* visible_devices() {
  for (const char* name : {"CUDA_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES"}) {
    if (const char* list = std::getenv(name)) return list;
  }
  return "";
}

struct FailedAllocation {
  std::int64_t bytes;
  Device device;
  Pool pool;
  bool is_too_large;         ///< The driver refuses that size whatever it has free.
  std::int64_t device_free;  ///< With `device_size`, which is 0 if they are unknown.
  std::int64_t device_size;

  Offset stack;
  Offset process;
  std::uint64_t tick;
  std::int64_t nanoseconds;
};

struct Header {
  pthread_mutex_t mutex;  ///< Robust and process-shared. It guards the whole file.
  std::uint64_t used;
  std::uint64_t reserved;
  std::array<std::int64_t, tier_count> live_bytes;
  std::array<std::int64_t, tier_count> peak_bytes;
  std::int64_t unfreed_unsized;              ///< Arrays, and graphs' nodes, that nothing frees.
  MomentNumbers moments;                     ///< Each goes up when a later one takes its place.
  std::array<FailedAllocation, 2> failures;  ///< The last of the API, and of a pool.
  Offset running_processes;
  Offset stacks;
  std::array<bool, api_names.size()> attached;
  std::array<bool, caveat_texts.size()> caveats;
  bool has_sandboxed_user;  ///< A process that records nothing has made a call. It needs no lock.
  std::array<char, 512> trouble;  ///< Why a tracer could not attach.

  // From hiwater to the tracers.
  std::array<char, 8192> cupti_paths;  ///< One a line.
  std::array<char, 4096> users_injection;
};

struct ProcessEntry {
  Offset next_running;
  Life life;
  std::array<std::int64_t, tier_count> live_bytes;
  std::uint64_t tick;  ///< Goes up at each allocation.
  bool retired;
  MomentNumbers last_moments;             ///< When it was retired.
  std::array<char, 352> visible_devices;  ///< At its first allocation. Eight UUIDs fit.
};

/// What sets the amounts of one process apart.
struct StackKey {
  Offset stack;  ///< In the frame tree.
  Device device;
  Tier tier;
  Pool pool;
  Api api;

  /// OpenCL's programs mix pools and plain buffers, whose bytes are as live as a block's.
  bool is_a_plain_buffer() const {
    return tier == of_api && device.is_opencl && pool == Pool::none;
  }
};

struct StackEntry {
  struct Saved {
    Amount amount;
    std::uint64_t number;
  };

  Offset next;
  Offset process;
  StackKey key;
  Amount live;   ///< Not yet freed.
  Amount owned;  ///< Of that, what the program has not let go of.

  /// `live` as it was at the moment of that number. It is saved at the first change after one, so
  /// a new peak costs nothing, however many stacks there are.
  std::array<Saved, moment_count> saved;

  std::int64_t pinned;  ///< The free bytes beside its blocks, at a pool's last failure.

  std::int64_t allocations;
  std::int64_t highest_bytes;
  Floors floors;
  // In nanoseconds.
  std::int64_t first_allocated;
  std::int64_t last_allocated;
  std::int64_t released;  ///< The first time since then, or 0.

  /// The most that one thread ever owned in one context. It tells a handle that is made again and
  /// again from one handle for each.
  std::int64_t most_of_one_maker;
};

}  // namespace hiwater::trace
