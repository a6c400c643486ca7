// The pools of CuPy and pyopencl can be followed only from Python. So when the program imports one,
// its interpreter is made to run python_pools.py, which calls the functions at the end of this
// file.

#include <array>
#include <cstdio>
#include <cstring>

#include "inject/core/modules.hpp"
#include "inject/core/own_file.hpp"
#include "inject/gpu/recorder.hpp"

namespace hiwater::inject {
namespace {

/// In hexadecimal, so that no path needs quoting.
void run_the_script(const char* package) {
  const auto has_gil = reinterpret_cast<int (*)()>(any_definition("PyGILState_Check"));
  const auto run =
      reinterpret_cast<int (*)(const char*, void*)>(any_definition("PyRun_SimpleStringFlags"));
  const Path path = beside_library(trace::pools_script);
  if (Guard::has_stopped() || !has_gil || !run || has_gil() == 0 || !OwnFile(path.data(), O_RDONLY))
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

[[gnu::noinline]] void before_loading(const char* path) {
  if (std::strstr(path, "/cupy/cuda/memory_hook.")) run_the_script("cupy");
  if (std::strstr(path, "/pyopencl/_cl.")) run_the_script("pyopencl");
}

std::atomic<void (*)(void*)> real_deallocation;

void deallocate_block(void* object) {
  block_freed({.key = reinterpret_cast<std::uint64_t>(object)});
  real_deallocation.load()(object);
}

/// Python gives -1 for an OpenCL device.
trace::Device device_at(int index) {
  return {index < 0, static_cast<std::uint8_t>(std::max(index, 0))};
}

trace::Pool pool_for(int index) { return index < 0 ? trace::Pool::pyopencl : trace::Pool::cupy; }

}  // namespace

/// It must end in a jump: the loader searches the paths of whoever it finds to be its caller.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
HIWATER_EXPORT void* dlopen(const char* path, int flags) noexcept {
  static constinit Next<void*(const char*, int)> next("dlopen");
  if (path) before_loading(path);
  return next(path, flags);
}

HIWATER_EXPORT void hiwater_block_allocated(int device, std::uint64_t key, std::uint64_t address,
                                            std::uint64_t bytes) {
  block_allocated({pool_for(device), device_at(device), key, address, bytes});
}

HIWATER_EXPORT void hiwater_in_pyopencls_pool(bool is_inside) {
  calling_pool = is_inside ? trace::Pool::pyopencl : trace::Pool::none;
}

HIWATER_EXPORT void hiwater_block_freed(std::uint64_t key) { block_freed({.key = key}); }

HIWATER_EXPORT void hiwater_block_refused(int device, std::uint64_t bytes) {
  allocation_failed({clamped_size(bytes), device_at(device), pool_for(device)});
}

/// A `tp_dealloc` to put in the place of that one, for objects that are their blocks' keys. Null if
/// it stands for another already.
HIWATER_EXPORT void* hiwater_deallocation_for(void (*real)(void*)) {
  void (*known)(void*) = nullptr;
  const bool is_free = real_deallocation.compare_exchange_strong(known, real) || known == real;
  return is_free ? reinterpret_cast<void*>(deallocate_block) : nullptr;
}

}  // namespace hiwater::inject
