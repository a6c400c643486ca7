#include "inject/host/python_allocator.hpp"

#include <array>
#include <cstdint>

#include "inject/core/python_frames.hpp"
#include "inject/host/blocks.hpp"
#include "inject/host/profiler.hpp"

namespace hiwater::inject {
namespace {

/// CPython's `PyMemAllocatorEx`.
struct PythonAllocator {
  void* context;
  void* (*malloc)(void* context, std::size_t bytes);
  void* (*calloc)(void* context, std::size_t count, std::size_t size);
  void* (*realloc)(void* context, void* old, std::size_t bytes);
  void (*free)(void* context, void* block);
};

/// CPython's `PyMemAllocatorDomain`. The raw domain is `malloc` itself, so it needs no wrapper.
enum PythonDomain { raw_domain, memory_domain, object_domain, domain_count };

constexpr std::size_t pymalloc_arena_bytes = std::size_t{1} << 20U;
constexpr std::size_t pymalloc_max_object_bytes = 512;  // It passes larger requests to `malloc`.

std::array<PythonAllocator, domain_count> wrapped_allocators;
std::size_t max_object_bytes = 0;
std::atomic<bool> is_python_wrapped = false;

[[gnu::always_inline]] inline bool skips_object(std::size_t bytes) {
  return bytes > max_object_bytes || sampler.try_skip(bytes);
}

void* sample_object(void* block, std::size_t bytes) {
  return block ? sample_allocation(block, bytes, trace::Source::python_heap) : nullptr;
}

/// The wrapper passes on the original's context. So another thread gets a working allocator even
/// if it reads the structure while Python is overwriting it.
template <PythonDomain domain>
struct PythonWrapper {
  [[gnu::noinline]] static void* sampled_malloc(void* context, std::size_t bytes) {
    return sample_object(wrapped_allocators[domain].malloc(context, bytes), bytes);
  }

  static void* malloc(void* context, std::size_t bytes) {
    if (skips_object(bytes)) [[likely]]
      return wrapped_allocators[domain].malloc(context, bytes);
    return sampled_malloc(context, bytes);
  }

  /// Python has checked that the product does not overflow.
  static void* calloc(void* context, std::size_t count, std::size_t size) {
    void* block = wrapped_allocators[domain].calloc(context, count, size);
    return skips_object(count * size) ? block : sample_object(block, count * size);
  }

  static void* realloc(void* context, void* old, std::size_t bytes) {
    const std::uint64_t serial = old && Blocks::may_hold(old) ? before_realloc(old) : 0;
    void* block = wrapped_allocators[domain].realloc(context, old, bytes);
    if (serial != 0 && block) after_realloc(old, serial);
    return skips_object(bytes) ? block : sample_object(block, bytes);
  }

  [[gnu::noinline]] static void tracked_free(void* context, void* block) {
    before_free(block);
    wrapped_allocators[domain].free(context, block);
  }

  static void free(void* context, void* block) {
    if (Blocks::may_hold(block)) [[unlikely]]
      return tracked_free(context, block);
    wrapped_allocators[domain].free(context, block);
  }

  static constexpr PythonAllocator functions{nullptr, malloc, calloc, realloc, free};
};

constexpr std::array<PythonAllocator, domain_count> python_wrappers{
    PythonAllocator{}, PythonWrapper<memory_domain>::functions,
    PythonWrapper<object_domain>::functions};

void call_python(const char* function, int domain, PythonAllocator& allocator) {
  using Function = void(int, PythonAllocator*);
  reinterpret_cast<Function*>(find_symbol(*python_module(), function))(domain, &allocator);
}

bool is_wrapper_outermost(int domain) {
  PythonAllocator current{};
  call_python("PyMem_GetAllocator", domain, current);
  return current.malloc == python_wrappers[domain].malloc;
}

void wrap_python_allocator(bool is_pymalloc) {
  max_object_bytes = is_pymalloc ? pymalloc_max_object_bytes : SIZE_MAX;
  for (const int domain : {memory_domain, object_domain}) {
    call_python("PyMem_GetAllocator", domain, wrapped_allocators[domain]);
    PythonAllocator wrapper = python_wrappers[domain];
    wrapper.context = wrapped_allocators[domain].context;
    call_python("PyMem_SetAllocator", domain, wrapper);
  }
}

}  // namespace

PythonArena note_possible_arena(std::size_t bytes, const void* caller) {
  const HostGuard guard;
  if (!guard || bytes < pymalloc_arena_bytes) return PythonArena::none;
  const link_map* module = module_at(caller).map;
  if (module) detect_python(*module);
  if (!module || module != python_module()) return PythonArena::none;

  // mimalloc's arenas are larger, and vary in size.
  const bool is_pymalloc = !python_layout().is_free_threaded();
  if (is_pymalloc && bytes != pymalloc_arena_bytes) return PythonArena::none;
  if (!is_python_wrapped.exchange(true)) wrap_python_allocator(is_pymalloc);
  if (is_wrapper_outermost(object_domain)) return PythonArena::sampled;
  return is_pymalloc ? PythonArena::unseen : PythonArena::sampled;
}

void unwrap_python_allocator() {
  if (!is_python_wrapped || !is_wrapper_outermost(object_domain)) return;
  for (const int domain : {memory_domain, object_domain})
    call_python("PyMem_SetAllocator", domain, wrapped_allocators[domain]);
  is_python_wrapped = false;
}

}  // namespace hiwater::inject
