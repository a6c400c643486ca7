#include "inject/gpu/calling_pool.hpp"

#include <dlfcn.h>

#include "inject/core/call_stack.hpp"
#include "inject/core/memo.hpp"
#include "inject/core/modules.hpp"

namespace hiwater::inject {
namespace {

using trace::Pool;

std::atomic<bool> is_cupy_hooked = false;
constinit thread_local bool has_cupy_hook = false;

Pool pool_of_code_at(const void* address) {
  const link_map* module = module_at(address).map;
  const auto is_in = [&](const char* path_part) { return std::strstr(module->l_name, path_part); };
  if (!module) return Pool::none;
  if (is_in("libc10_cuda.so") || is_in("libc10_hip.so"))
    return trace::PoolSettings::from_environment().turns_off(Pool::pytorch) ? Pool::none
                                                                            : Pool::pytorch;
  if (is_in("/cupy/cuda/memory.")) return Pool::cupy;
  // Most of RMM's resources are no pools.
  Dl_info symbol{};
  const bool is_rmm_pool = is_in("librmm.so") && ::dladdr(address, &symbol) != 0 &&
                           symbol.dli_sname &&
                           std::strstr(symbol.dli_sname, "pool_memory_resource");
  return is_rmm_pool ? Pool::rmm : Pool::none;
}

Pool pool_in_current_stack() {
  std::array<std::uintptr_t, 64> addresses;
  for (const std::uintptr_t address : std::span(addresses).first(return_addresses(addresses))) {
    if (const Pool pool = pool_of_code_at(reinterpret_cast<const void*>(address - 1));
        pool != Pool::none)
      return pool;
  }
  return Pool::none;
}

Pool pool_in(trace::Offset stack) {
  static Memo<std::uint64_t, 512> pools;
  return static_cast<Pool>(pools.get_or_compute(
      hash_combine(1, stack), [] { return static_cast<std::uint64_t>(pool_in_current_stack()); }));
}

}  // namespace

Pool calling_pool(trace::Offset stack) {
  if (declared_pool != Pool::none) return declared_pool;
  // CuPy's module also allocates without its pool, so only its hook can tell.
  const Pool pool = pool_in(stack);
  return pool == Pool::cupy ? Pool::none : pool;
}

void note_cupy_hook_in_this_thread() { is_cupy_hooked = has_cupy_hook = true; }

bool is_cupy_unseen_in_this_thread(trace::Offset stack) {
  return is_cupy_hooked && !has_cupy_hook && pool_in(stack) == Pool::cupy;
}

}  // namespace hiwater::inject
