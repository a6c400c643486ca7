#pragma once

// The interface through which the CUDA, HIP and OpenCL tracers and the pool hooks record events.
// Nothing here throws, prints or changes errno. After an error the trace is marked as incomplete,
// and the program continues unaffected.

#include <algorithm>
#include <cstdint>

#include "inject/core/guard.hpp"
#include "protocol/gpu_layout.hpp"

namespace hiwater::inject {

/// The kind of a handle. It is part of a key, since handles of different kinds may be equal.
enum class HandleKind : std::uint64_t {
  opencl_object = 1,
  pointer,
  physical_handle,
  mapping,
  array
};

template <class Handle>
std::uint64_t key_of(HandleKind kind, Handle handle) {
  return (std::uint64_t)handle ^ static_cast<std::uint64_t>(kind) << 60U;
}

inline HandleKind kind_of_key(std::uint64_t key) { return HandleKind{key >> 60U}; }

struct Allocation {
  std::uint64_t key = 0;
  std::uint64_t bytes = 0;
  std::uint64_t owner = 0;         ///< The context or device whose destruction frees it, or 0.
  bool awaits_destructor = false;  ///< Freed by `record_destruction`, not by the last release.
  trace::Device device{};

  // Set by the recorder.
  std::uint64_t base = 0;     ///< For a view: the allocation that it keeps alive.
  std::uint64_t creator = 0;  ///< A hash of its stack, thread and owner.
  trace::Offset stack = 0;    ///< Its `StackEntry` in the shared file.
  std::int32_t references = 1;
  bool is_unsized = false;  ///< An array or a graph allocation: counted, but without bytes.
};

/// A block that a caching allocator hands out.
struct PoolBlock {
  trace::Pool pool;
  trace::Device device;
  std::uint64_t key;  ///< Identifies the block when it is freed.
  std::uint64_t address;
  std::uint64_t bytes;
  std::int64_t reserved = -1;  ///< The bytes that the pool has reserved on the device, or -1.
};

void mark_attached(trace::Api api);

void report_caveat(trace::Caveat caveat);

/// Only the first error is kept, and shown to the user.
[[gnu::format(printf, 1, 2)]] void report_error(const char* format, ...);

/// For the settings that hiwater passes in the header. Null if the trace cannot be mapped.
const trace::Header* trace_header();

void record_allocation(trace::Api api, Allocation allocation);

/// A graph's allocation node takes memory only when the graph runs, so no bytes are counted. Only
/// whether it is freed is tracked.
void record_graph_allocation(std::uint64_t address);

/// Likewise for an array, whose size only the driver knows. Its key is in `HandleKind::array`.
void record_array_allocation(const void* handle, std::uint64_t owner);

/// A sub-buffer, or an image over a buffer: no memory, but a reference to `base`.
void record_view(std::uint64_t key, std::uint64_t base, std::uint64_t bytes);

void record_retain(std::uint64_t key);

/// Must precede the real call, after which another thread may be given the same address. Returns
/// the allocation, whose key is 0 if it was not tracked.
Allocation record_release(std::uint64_t key);

/// Undoes a release whose real call has failed.
void undo_release(const Allocation& allocation);

/// Maps physical memory at an address. The mapping is a reference to it, as a view is.
void record_map(std::uint64_t address, std::uint64_t physical_key, std::uint64_t bytes);

/// One unmapping may cover several adjacent mappings.
void record_unmap(std::uint64_t address, std::uint64_t bytes);

void record_destruction(std::uint64_t key);

/// Frees a context's or device's allocations, when the program destroys or resets it. A runtime's
/// teardown during `exit` is ignored, or nothing could ever leak.
void record_owner_destruction(std::uint64_t owner);

/// These two may be called with the pool's lock held, and without the GIL.
void record_pool_allocation(const PoolBlock& block);
void record_pool_free(const PoolBlock& block);

/// Clamps, so that a size that has wrapped around is still reported as a huge request.
inline std::int64_t clamped_size(std::size_t bytes) {
  return static_cast<std::int64_t>(std::min<std::size_t>(bytes, INT64_MAX));
}

/// A failure of the API, or of `failure.pool` if that is set. `reserved` is as in `PoolBlock`.
void record_failure(trace::FailedAllocation failure, std::int64_t reserved = -1);

}  // namespace hiwater::inject
