// The allocation functions that the host profiler interposes. Each forwards its call unchanged.

#include <malloc.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include <cstdarg>
#include <cstdlib>
#include <optional>

#include "inject/core/guard.hpp"
#include "inject/core/modules.hpp"
#include "inject/host/blocks.hpp"
#include "inject/host/profiler.hpp"
#include "inject/host/python_allocator.hpp"

// glibc's names for the parameters are reserved, and so is `_exit`.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, bugprone-reserved-identifier)

namespace hiwater::inject {
namespace {

using std::size_t;
using trace::Source;

constinit Next<void*(size_t)> next_malloc("malloc");
constinit Next<void(void*)> next_free("free");
constinit Next<void*(void*, size_t, int, int, int, off_t)> next_mmap("mmap");

[[gnu::cold, gnu::noinline]] void* failed_allocation(size_t bytes) {
  if (bytes > 0 && errno == ENOMEM) after_failed_allocation(bytes);
  return nullptr;
}

[[gnu::always_inline]] inline void* track_allocation(void* block, size_t bytes,
                                                     Source source = Source::heap) {
  if (!block) return failed_allocation(bytes);
  if (sampler.try_skip(bytes)) [[likely]]
    return block;
  return sample_allocation(block, bytes, source);
}

template <class Call>
void* track_reallocation(void* old, size_t bytes, Source source, Call call) {
  const std::uint64_t serial = old && Blocks::may_hold(old) ? before_release_of(old) : 0;
  void* block = call();
  if (block || bytes == 0) after_release_of(old, serial);
  return track_allocation(block, bytes, source);
}

// The fast paths of `malloc` and `free` tail-call through these pointers, since a normal call and a
// check of its result would cost twice as much as the rest of the hook. The slow paths set them.
constinit std::atomic<void* (*)(size_t)> fast_malloc =
    +[](size_t bytes) { return next_malloc(bytes); };
void first_free(void* block);
constinit std::atomic<void (*)(void*)> fast_free = first_free;

void first_free(void* block) {
  fast_free = reinterpret_cast<void (*)(void*)>(next_free.address());
  next_free(block);
}

void* checked_malloc(size_t bytes) {
  void* block = next_malloc(bytes);
  return block ? block : failed_allocation(bytes);
}

/// Every 16th call also decides whether the fast path must check for failures.
[[gnu::noinline]] void* malloc_slow_path(size_t bytes) {
  static constinit thread_local unsigned calls = 0;
  if (calls++ % 16 == 0) {
    const auto direct = reinterpret_cast<void* (*)(size_t)>(next_malloc.address());
    const auto wanted = small_requests_can_fail() ? checked_malloc : direct;
    if (fast_malloc.load(std::memory_order_relaxed) != wanted) fast_malloc = wanted;
  }
  void* block = checked_malloc(bytes);
  return block ? sample_allocation(block, bytes, Source::heap) : nullptr;
}

[[gnu::noinline]] void free_slow_path(void* block) {
  const std::uint64_t serial = before_release_of(block);
  next_free(block);
  after_release_of(block, serial);
}

constinit thread_local bool is_in_arrow = false;

template <class Call>
auto in_arrow(Call call) {
  is_in_arrow = true;
  const auto result = call();
  is_in_arrow = false;
  return result;
}

/// Whether the caller is the program, not an allocator. An allocator's own mappings are not
/// tracked, since its blocks are tracked as it hands them out.
bool is_called_by_program(const void* caller) {
  const HostGuard guard;
  return guard && !is_in_arrow && module_at(caller).map != module_at(next_malloc.address()).map;
}

size_t round_up_to_pages(size_t bytes) {
  const auto page = static_cast<size_t>(::getpagesize());
  return (bytes + page - 1) / page * page;
}

bool is_valid_range(const void* start, size_t bytes) {
  return bytes > 0 && reinterpret_cast<std::uintptr_t>(start) % ::getpagesize() == 0;
}

struct Backing {
  Source source;
  std::uint64_t file = 0;
};

/// Returns nothing for a device file, whose pages the kernel does not count in RSS.
std::optional<Backing> backing_of_file(int descriptor) {
  constexpr long tmpfs = 0x01021994;  // TMPFS_MAGIC.
  const HostGuard guard;
  struct stat file {};
  struct statfs system {};
  if (::fstat(descriptor, &file) != 0 || !S_ISREG(file.st_mode)) return std::nullopt;
  const bool is_in_memory = ::fstatfs(descriptor, &system) == 0 && system.f_type == tmpfs;
  return Backing{is_in_memory ? Source::shared : Source::file, trace::id_of_file(file)};
}

/// Returns nothing for an arena whose objects are tracked in its place.
std::optional<Backing> anonymous_backing(void* start, size_t bytes, int protection, int flags,
                                         const void* caller) {
  if ((flags & MAP_SHARED) != 0)
    return Backing{Source::shared, hash_combine(hash_combine(1, ::getpid()),
                                                reinterpret_cast<std::uintptr_t>(start))};
  const PythonArena arena = wrap_python_allocator_if_arena(bytes, caller);
  if (arena == PythonArena::of_mimalloc) return std::nullopt;
  if (arena == PythonArena::objects_sampled) return Backing{Source::sampled_arena};
  if (arena == PythonArena::objects_not_sampled) return Backing{Source::arena};
  return Backing{protection == PROT_NONE ? Source::reservation : Source::mapping};
}

}  // namespace

HIWATER_EXPORT void* malloc(size_t bytes) noexcept {
  if (sampler.try_skip(bytes)) [[likely]]
    return fast_malloc.load(std::memory_order_relaxed)(bytes);
  return malloc_slow_path(bytes);
}

void free_block(void* block) {
  if (Blocks::may_hold(block)) [[unlikely]]
    return free_slow_path(block);
  fast_free.load(std::memory_order_relaxed)(block);
}

HIWATER_EXPORT [[gnu::flatten]] void free(void* block) noexcept { free_block(block); }

// From C23. Not every allocator has these two, so they forward to `free`.
HIWATER_EXPORT void free_sized(void* block, size_t /*bytes*/) noexcept { free_block(block); }
HIWATER_EXPORT void free_aligned_sized(void* block, size_t /*alignment*/,
                                       size_t /*bytes*/) noexcept {
  free_block(block);
}

HIWATER_EXPORT void* calloc(size_t count, size_t size) noexcept {
  static constinit Next<void*(size_t, size_t)> next("calloc");
  size_t bytes = 0;
  if (__builtin_mul_overflow(count, size, &bytes)) bytes = SIZE_MAX;
  return track_allocation(next(count, size), bytes, Source::zeroed_heap);
}

HIWATER_EXPORT void* realloc(void* old, size_t bytes) noexcept {
  static constinit Next<void*(void*, size_t)> next("realloc");
  return track_reallocation(old, bytes, Source::heap, [&] { return next(old, bytes); });
}

HIWATER_EXPORT int posix_memalign(void** block, size_t alignment, size_t bytes) noexcept {
  static constinit Next<int(void**, size_t, size_t)> next("posix_memalign");
  const int error = next(block, alignment, bytes);
  if (error == ENOMEM) after_failed_allocation(bytes);
  if (error == 0 && *block) track_allocation(*block, bytes);
  return error;
}

HIWATER_EXPORT void* aligned_alloc(size_t alignment, size_t bytes) noexcept {
  static constinit Next<void*(size_t, size_t)> next("aligned_alloc");
  return track_allocation(next(alignment, bytes), bytes);
}

HIWATER_EXPORT void* memalign(size_t alignment, size_t bytes) noexcept {
  static constinit Next<void*(size_t, size_t)> next("memalign");
  return track_allocation(next(alignment, bytes), bytes);
}

HIWATER_EXPORT void* valloc(size_t bytes) noexcept {
  static constinit Next<void*(size_t)> next("valloc");
  return track_allocation(next(bytes), bytes);
}

// Apache Arrow bundles its own mimalloc, and from release 25 calls it through these symbols.

HIWATER_EXPORT void* arrow_mi_malloc_aligned(size_t bytes, size_t alignment) {
  static constinit Next<void*(size_t, size_t)> next("arrow_mi_malloc_aligned");
  return track_allocation(in_arrow([&] { return next(bytes, alignment); }), bytes,
                          Source::arrow_heap);
}

HIWATER_EXPORT void* arrow_mi_realloc_aligned(void* old, size_t bytes, size_t alignment) {
  static constinit Next<void*(void*, size_t, size_t)> next("arrow_mi_realloc_aligned");
  return track_reallocation(old, bytes, Source::arrow_heap,
                            [&] { return in_arrow([&] { return next(old, bytes, alignment); }); });
}

HIWATER_EXPORT void arrow_mi_free(void* block) {
  static constinit Next<void(void*)> next("arrow_mi_free");
  const std::uint64_t serial = Blocks::may_hold(block) ? before_release_of(block) : 0;
  is_in_arrow = true;
  next(block);
  is_in_arrow = false;
  after_release_of(block, serial);
}

HIWATER_EXPORT void* mmap(void* hint, size_t bytes, int protection, int flags, int descriptor,
                          off_t offset) noexcept {
  const void* caller = __builtin_return_address(0);
  if (!is_called_by_program(caller))
    return next_mmap(hint, bytes, protection, flags, descriptor, offset);
  if ((flags & MAP_FIXED) != 0 && is_valid_range(hint, bytes))
    before_munmap(hint, round_up_to_pages(bytes));
  void* start = next_mmap(hint, bytes, protection, flags, descriptor, offset);
  if (start == MAP_FAILED) {
    // A program asks for huge pages to see if there are any, and then does without.
    if (protection != PROT_NONE && (flags & MAP_HUGETLB) == 0) failed_allocation(bytes);
    return start;
  }
  const auto backing = (flags & MAP_ANONYMOUS) != 0
                           ? anonymous_backing(start, bytes, protection, flags, caller)
                           : backing_of_file(descriptor);
  if (backing) after_mmap(start, round_up_to_pages(bytes), backing->source, backing->file);
  return start;
}

HIWATER_EXPORT void* mmap64(void*, size_t, int, int, int, off64_t) noexcept
    __attribute__((alias("mmap")));

HIWATER_EXPORT int munmap(void* start, size_t bytes) noexcept {
  static constinit Next<int(void*, size_t)> next("munmap");
  if (is_valid_range(start, bytes) && is_called_by_program(__builtin_return_address(0)))
    before_munmap(start, round_up_to_pages(bytes));
  return next(start, bytes);
}

HIWATER_EXPORT void* mremap(void* old, size_t old_bytes, size_t bytes, int flags, ...) noexcept {
  static constinit Next<void*(void*, size_t, size_t, int, void*)> next("mremap");
  std::va_list more;
  va_start(more, flags);
  void* hint = (flags & ~MREMAP_MAYMOVE) != 0 ? va_arg(more, void*) : nullptr;
  va_end(more);
  const bool is_tracked =
      is_valid_range(old, old_bytes) && is_called_by_program(__builtin_return_address(0));
  if (is_tracked && (flags & MREMAP_FIXED) != 0) before_munmap(hint, round_up_to_pages(bytes));
  const auto tracked =
      is_tracked ? before_munmap(old, round_up_to_pages(old_bytes)) : trace::Block{};
  void* start = next(old, old_bytes, bytes, flags, hint);
  if (tracked.size == 0) return start;
  if (start == MAP_FAILED) {
    after_mmap(old, round_up_to_pages(old_bytes), tracked.source, tracked.file);
    if ((flags & MREMAP_MAYMOVE) != 0) failed_allocation(bytes);
  } else {
    after_mmap(start, round_up_to_pages(bytes), tracked.source, tracked.file);
  }
  return start;
}

HIWATER_EXPORT void* sbrk(std::intptr_t increment) noexcept {
  static constinit Next<void*(std::intptr_t)> next("sbrk");
  if (increment == 0 || !is_called_by_program(__builtin_return_address(0))) return next(increment);
  if (increment < 0) before_munmap(static_cast<char*>(next(0)) + increment, size_t(-increment));
  void* start = next(increment);
  if (increment > 0 && start != MAP_FAILED)
    after_mmap(start, size_t(increment), Source::mapping, 0);
  return start;
}

HIWATER_EXPORT int madvise(void* start, size_t bytes, int advice) noexcept {
  static constinit Next<int(void*, size_t, int)> next("madvise");
  if ((advice == MADV_DONTNEED || advice == MADV_REMOVE) &&
      is_called_by_program(__builtin_return_address(0)))
    before_discard(bytes);
  return next(start, bytes, advice);
}

/// A forked worker exits through this, and runs no destructors.
HIWATER_EXPORT void _exit(int status) {
  static constinit Next<void(int)> next("_exit");
  on_process_exit();
  next(status);
  __builtin_unreachable();
}

}  // namespace hiwater::inject

// NOLINTEND(readability-inconsistent-declaration-parameter-name, bugprone-reserved-identifier)
