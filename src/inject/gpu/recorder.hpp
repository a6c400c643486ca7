#pragma once

// What the tracers of each API report to. Nothing here throws, prints or changes errno. On trouble
// it marks the trace as incomplete, and the program goes on as if we were not there.

#include <algorithm>
#include <cstdint>

#include "inject/core/guard.hpp"
#include "protocol/gpu_layout.hpp"

namespace hiwater::inject {

/// Handles of different kinds may have equal numbers.
enum class Space : std::uint64_t { opencl_object = 1, pointer, physical_handle, mapping, array };

template <class Handle>
std::uint64_t key_of(Space space, Handle handle) {
  return (std::uint64_t)handle ^ static_cast<std::uint64_t>(space) << 60U;
}

struct Allocation {
  std::uint64_t key = 0;
  std::uint64_t bytes = 0;
  std::uint64_t owner = 0;         ///< The context or device whose end frees it, if there is one.
  bool awaits_destructor = false;  ///< It is freed by `destroyed`, not by the last `released`.
  trace::Device device{};

  // The recorder's own.
  std::uint64_t base = 0;   ///< For a view: the allocation that it keeps alive.
  std::uint64_t maker = 0;  ///< A hash of its stack, thread and owner.
  trace::Offset stack = 0;
  std::int32_t references = 1;
  bool is_unsized = false;
};

/// What a caching allocator hands out.
struct PoolBlock {
  trace::Pool pool;
  trace::Device device;
  std::uint64_t key;  ///< By which it will be freed.
  std::uint64_t address;
  std::uint64_t bytes;
  std::int64_t reserved = -1;  ///< All that the pool has on the device now, if it says.
};

void announce(trace::Api api);

void report(trace::Caveat caveat);

/// The first report is kept, and shown to the user.
[[gnu::format(printf, 1, 2)]] void report_trouble(const char* format, ...);

/// Null if the trace cannot be reached.
const trace::Header* settings();

void allocated(trace::Api api, Allocation allocation);

/// A graph's node, which takes memory only when the graph runs. Its free is awaited, and no more.
void graph_allocated(std::uint64_t address);

/// Likewise an array, whose size only the driver knows. Its key is in `Space::array`.
void array_allocated(const void* handle, std::uint64_t owner);

/// A sub-buffer, an image over a buffer, or a mapping: no memory, but a reference to `base`.
void viewed(std::uint64_t key, std::uint64_t base, std::uint64_t bytes);

void retained(std::uint64_t key);

/// Report it before the real call, after which another thread may be given the same address.
/// Returns what was known of it, with a key of 0 if nothing was.
Allocation released(std::uint64_t key);

/// Takes back a release whose real call has failed.
void unreleased(const Allocation& allocation);

/// One unmapping may cover several mappings that lie end to end.
void unmapped(std::uint64_t address, std::uint64_t bytes);

void destroyed(std::uint64_t key);

/// An end that the program asked for frees the owner's memory. One that a runtime brings about as
/// the process exits does not count, or nothing could ever leak.
void owner_ended(std::uint64_t owner);

/// The pool on whose behalf this thread is calling the API, where that is known.
inline constinit thread_local trace::Pool calling_pool = trace::Pool::none;

/// A pool may be holding its lock, and its thread need not have the GIL.
void block_allocated(const PoolBlock& block);
void block_freed(const PoolBlock& block);

/// A size that has wrapped around is still a request that is too large.
inline std::int64_t clamped_size(std::size_t bytes) {
  return static_cast<std::int64_t>(std::min<std::size_t>(bytes, INT64_MAX));
}

/// Of the API, or of the pool that it names, whose `reserved` is as a block's.
void allocation_failed(const trace::FailedAllocation& failure, std::int64_t reserved = -1);

}  // namespace hiwater::inject
