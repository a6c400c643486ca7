// The pools of CuPy and pyopencl can be traced only from Python. So when the program imports
// either, the `dlopen` hook runs python_pools.py, which calls the exports at the end of this file.

#include <array>
#include <cstdio>
#include <cstring>

#include "inject/core/modules.hpp"
#include "inject/core/scoped_file.hpp"
#include "inject/gpu/calling_pool.hpp"
#include "inject/gpu/recorder.hpp"

namespace hiwater::inject {
namespace {

/// Runs python_pools.py. Its path is passed in hexadecimal, so that it needs no quoting.
void run_pools_script(const char* package) {
  const auto has_gil = reinterpret_cast<int (*)()>(any_definition("PyGILState_Check"));
  const auto run =
      reinterpret_cast<int (*)(const char*, void*)>(any_definition("PyRun_SimpleStringFlags"));
  const Path path = beside_library(trace::pools_script);
  if (Guard::has_stopped() || !has_gil || !run || has_gil() == 0 ||
      !ScopedFile(path.data(), O_RDONLY))
    return;
  std::array<char, 2 * sizeof path + 1> digits{};
  for (std::size_t at = 0; path[at] != '\0'; ++at)
    std::snprintf(&digits[2 * at], 3, "%02x", static_cast<unsigned char>(path[at]));
  std::array<char, sizeof digits + 256> code;
  std::snprintf(code.data(), code.size(),
                "__import__('builtins').exec('with open(path, \"rb\") as file: "
                "exec(compile(file.read(), \"<hiwater>\", "
                "\"exec\"))\\nfollow(\"%s\")', {'path': b''.fromhex('%s')})",
                package, digits.data());
  run(code.data(), nullptr);
}

[[gnu::noinline]] void before_dlopen(const char* path) {
  if (std::strstr(path, "/cupy/cuda/memory_hook.")) run_pools_script("cupy");
  if (std::strstr(path, "/pyopencl/_cl.")) run_pools_script("pyopencl");
}

std::atomic<void (*)(void*)> real_deallocation;

void deallocate_block(void* object) {
  record_pool_free({.key = reinterpret_cast<std::uint64_t>(object)});
  real_deallocation.load()(object);
}

/// python_pools.py passes -1 for an OpenCL device.
trace::Device device_at(int index) {
  return {index < 0, static_cast<std::uint8_t>(std::max(index, 0))};
}

trace::Pool pool_for(int index) { return index < 0 ? trace::Pool::pyopencl : trace::Pool::cupy; }

}  // namespace

/// Must end in a tail call, since the loader's search path depends on the caller's address.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
HIWATER_EXPORT void* dlopen(const char* path, int flags) noexcept {
  static constinit Next<void*(const char*, int)> next("dlopen");
  if (path) before_dlopen(path);
  return next(path, flags);
}

HIWATER_EXPORT void hiwater_block_allocated(int device, std::uint64_t key, std::uint64_t address,
                                            std::uint64_t bytes) {
  record_pool_allocation({pool_for(device), device_at(device), key, address, bytes});
}

HIWATER_EXPORT void hiwater_in_pyopencls_pool(bool is_inside) {
  declared_pool = is_inside ? trace::Pool::pyopencl : trace::Pool::none;
}

HIWATER_EXPORT void hiwater_in_cupys_pool(bool is_inside) {
  declared_pool = is_inside ? trace::Pool::cupy : trace::Pool::none;
}

HIWATER_EXPORT void hiwater_cupy_hook_entered() { note_cupy_hook_in_this_thread(); }

HIWATER_EXPORT void hiwater_block_freed(std::uint64_t key) { record_pool_free({.key = key}); }

HIWATER_EXPORT void hiwater_block_refused(int device, std::uint64_t bytes) {
  record_failure({clamped_size(bytes), device_at(device), pool_for(device)});
}

/// Returns a `tp_dealloc` that records a block's free and then calls `real`. The object's address
/// is the block's key. Null if a different function is already wrapped.
HIWATER_EXPORT void* hiwater_deallocation_for(void (*real)(void*)) {
  void (*known)(void*) = nullptr;
  const bool is_available = real_deallocation.compare_exchange_strong(known, real) || known == real;
  return is_available ? reinterpret_cast<void*>(deallocate_block) : nullptr;
}

}  // namespace hiwater::inject
