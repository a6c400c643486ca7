#include "inject/host/python_allocator.hpp"

#include <array>
#include <cstdint>
#include <string_view>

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
std::size_t debug_bytes_per_object = 0;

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
    const std::uint64_t serial = old && Blocks::may_hold(old) ? before_release_of(old) : 0;
    const std::int64_t countdown_before = sampler.countdown_bytes();
    void* block = wrapped_allocators[domain].realloc(context, old, bytes);
    if (block) after_release_of(old, serial);
    // pymalloc leaves a block with `malloc` when it shrinks, and that hook has then counted it.
    const bool is_counted = sampler.countdown_bytes() != countdown_before;
    return is_counted || skips_object(bytes) ? block : sample_object(block, bytes);
  }

  [[gnu::noinline]] static void tracked_free(void* context, void* block) {
    const std::uint64_t serial = before_release_of(block);
    wrapped_allocators[domain].free(context, block);
    after_release_of(block, serial);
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

/// The functions of CPython that get and set its allocators.
class AllocatorApi {
 public:
  explicit AllocatorApi(const link_map& python)
      : get_(reinterpret_cast<Accessor*>(find_symbol(python, "PyMem_GetAllocator"))),
        set_(reinterpret_cast<Accessor*>(find_symbol(python, "PyMem_SetAllocator"))),
        name_(reinterpret_cast<const char* (*)()>(
            find_symbol(python, "_PyMem_GetCurrentAllocatorName"))) {}

  explicit operator bool() const { return get_ && set_ && name_; }

  PythonAllocator get(int domain) const {
    PythonAllocator allocator{};
    get_(domain, &allocator);
    return allocator;
  }
  void set(int domain, PythonAllocator allocator) const { set_(domain, &allocator); }

  /// As in PYTHONMALLOC, such as "pymalloc_debug". Empty while any tool has wrapped the allocator.
  std::string_view name() const {
    const char* name = name_();
    return name ? name : "";
  }

  bool is_our_wrapper_outermost(int domain) const {
    return get(domain).malloc == python_wrappers[domain].malloc;
  }

 private:
  using Accessor = void(int domain, PythonAllocator* allocator);

  Accessor* get_;
  Accessor* set_;
  const char* (*name_)();
};

/// Returns whether objects are sampled from now on.
bool ensure_wrapped(const AllocatorApi& python) {
  if (python.is_our_wrapper_outermost(object_domain)) return true;
  const std::string_view name = python.name();
  const bool is_pymalloc = name.starts_with("pymalloc");
  if (!is_pymalloc && !name.starts_with("mimalloc")) return false;
  debug_bytes_per_object = name.ends_with("_debug") ? 3 * sizeof(std::size_t) : 0;
  max_object_bytes = is_pymalloc ? pymalloc_max_object_bytes - debug_bytes_per_object : SIZE_MAX;
  for (const int domain : {memory_domain, object_domain}) {
    wrapped_allocators[domain] = python.get(domain);
    PythonAllocator wrapper = python_wrappers[domain];
    wrapper.context = wrapped_allocators[domain].context;
    python.set(domain, wrapper);
  }
  return true;
}

}  // namespace

PythonArena wrap_python_allocator_if_arena(std::size_t bytes, const void* caller) {
  static std::atomic<bool> is_checking = false;
  static std::atomic<bool> are_objects_sampled = false;
  const HostGuard guard;
  if (!guard || bytes < pymalloc_arena_bytes) return PythonArena::none;
  const link_map* module = module_at(caller).map;
  if (module) detect_python(*module);
  if (!module || module != python_module()) return PythonArena::none;

  // One thread at a time: Python would release the GIL, in the middle of its allocator, to wait for
  // the lock that these calls take.
  if (const AllocatorApi python(*module); python && !is_checking.exchange(true)) {
    are_objects_sampled = ensure_wrapped(python);
    is_checking = false;
  }
  // mimalloc's arenas are larger than pymalloc's, and vary in size.
  const bool is_mimalloc = max_object_bytes == SIZE_MAX;
  if (is_mimalloc) return PythonArena::of_mimalloc;
  if (bytes != pymalloc_arena_bytes) return PythonArena::none;
  return are_objects_sampled ? PythonArena::objects_sampled : PythonArena::objects_not_sampled;
}

std::size_t python_footprint_of(std::size_t bytes) {
  constexpr std::size_t alignment = 16;
  return (bytes + debug_bytes_per_object + alignment - 1) / alignment * alignment;
}

void unwrap_python_allocator() {
  if (max_object_bytes == 0) return;  // It was never wrapped.
  const AllocatorApi python(*python_module());
  for (const int domain : {memory_domain, object_domain}) {
    if (python.is_our_wrapper_outermost(domain)) python.set(domain, wrapped_allocators[domain]);
  }
}

}  // namespace hiwater::inject
