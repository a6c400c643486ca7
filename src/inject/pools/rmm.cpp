// Traces RMM's pool. The pool is a template compiled into its callers, but it calls librmm to split
// off and to free each block. The mangled names of those two functions contain RMM's version, so
// only RMM 26.10 reaches these hooks.

#include <array>
#include <cstddef>

#include "inject/core/modules.hpp"
#include "inject/gpu/recorder.hpp"

namespace hiwater::inject {

/// Has the layout of rmm::mr::detail::block.
struct RmmBlock {
  std::uint64_t address;
  std::size_t bytes;
  bool is_head;
};

namespace {

/// RMM requires the pool's device to be the current one.
trace::Device current_rmm_device() {
  static constinit Next<int(int*)> get_device("cuCtxGetDevice");
  int index = 0;
  if (get_device.address()) get_device(&index);
  return {.is_opencl = false, .index = static_cast<std::uint8_t>(index)};
}

}  // namespace

#define HIWATER_RMM_POOL "_ZN3rmm10_RMM_26_102mr6detail25pool_memory_resource_impl"
#define HIWATER_RMM_ALLOCATE HIWATER_RMM_POOL "19allocate_from_blockERKNS2_5blockEm"
#define HIWATER_RMM_FREE HIWATER_RMM_POOL "10free_blockEPvm"

using RmmAllocateFromBlock = std::array<RmmBlock, 2>(void*, const RmmBlock*, std::size_t);
using RmmFreeBlock = RmmBlock(void*, std::uint64_t, std::size_t);
[[gnu::visibility("default")]] RmmAllocateFromBlock allocate_rmm_block asm(HIWATER_RMM_ALLOCATE);
[[gnu::visibility("default")]] RmmFreeBlock free_rmm_block asm(HIWATER_RMM_FREE);

std::array<RmmBlock, 2> allocate_rmm_block(void* pool, const RmmBlock* free_range,
                                           std::size_t bytes) {
  static constinit Next<RmmAllocateFromBlock> next(HIWATER_RMM_ALLOCATE);
  record_pool_allocation(
      {trace::Pool::rmm, current_rmm_device(), free_range->address, free_range->address, bytes});
  return next(pool, free_range, bytes);
}

RmmBlock free_rmm_block(void* pool, std::uint64_t address, std::size_t bytes) {
  static constinit Next<RmmFreeBlock> next(HIWATER_RMM_FREE);
  record_pool_free({.key = address});
  return next(pool, address, bytes);
}

}  // namespace hiwater::inject
