// RMM's pool is a template in its callers, which has librmm cut each block and take it back. The
// names of those two functions have RMM's release in them, so no other release can reach these.

#include <array>
#include <cstddef>

#include "inject/core/modules.hpp"
#include "inject/gpu/recorder.hpp"

namespace hiwater::inject {

struct RmmBlock {
  std::uint64_t address;
  std::size_t bytes;
  bool is_head;
};

namespace {

/// RMM requires the pool's device to be the current one.
trace::Device device_of_context() {
  static constinit Next<int(int*)> ask("cuCtxGetDevice");
  int index = 0;
  if (ask.address()) ask(&index);
  return {false, static_cast<std::uint8_t>(index)};
}

}  // namespace

#define HIWATER_RMM_POOL "_ZN3rmm10_RMM_26_102mr6detail25pool_memory_resource_impl"
#define HIWATER_RMM_CUT HIWATER_RMM_POOL "19allocate_from_blockERKNS2_5blockEm"
#define HIWATER_RMM_FREE HIWATER_RMM_POOL "10free_blockEPvm"

using Cut = std::array<RmmBlock, 2>(void*, const RmmBlock*, std::size_t);
using TakeBack = RmmBlock(void*, std::uint64_t, std::size_t);
[[gnu::visibility("default")]] Cut cut_rmm_block asm(HIWATER_RMM_CUT);
[[gnu::visibility("default")]] TakeBack free_rmm_block asm(HIWATER_RMM_FREE);

std::array<RmmBlock, 2> cut_rmm_block(void* pool, const RmmBlock* whole, std::size_t bytes) {
  static constinit Next<Cut> next(HIWATER_RMM_CUT);
  block_allocated({trace::Pool::rmm, device_of_context(), whole->address, whole->address, bytes});
  return next(pool, whole, bytes);
}

RmmBlock free_rmm_block(void* pool, std::uint64_t address, std::size_t bytes) {
  static constinit Next<TakeBack> next(HIWATER_RMM_FREE);
  block_freed({.key = address});
  return next(pool, address, bytes);
}

}  // namespace hiwater::inject
