// The functions that this library stands in for. Each passes its call on unchanged.

#include <malloc.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include <cstdarg>
#include <cstdlib>
#include <optional>

#include "inject/core/guard.hpp"
#include "inject/core/modules.hpp"
#include "inject/core/python_frames.hpp"
#include "inject/host/blocks.hpp"
#include "inject/host/profiler.hpp"

// glibc's names for the parameters are reserved, and so is `_exit`.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, bugprone-reserved-identifier)

namespace hiwater::inject {
namespace {

using std::size_t;
using trace::Source;

constinit Next<void*(size_t)> next_malloc("malloc");
constinit Next<void(void*)> next_free("free");
constinit Next<void*(void*, size_t, int, int, int, off_t)> next_mmap("mmap");

[[gnu::cold, gnu::noinline]] void* refused(size_t bytes) {
  if (bytes > 0 && errno == ENOMEM) request_failed(bytes);
  return nullptr;
}

[[gnu::always_inline]] inline void* allocated(void* block, size_t bytes,
                                              Source source = Source::heap) {
  if (!block) return refused(bytes);
  if (sampler.passes(bytes)) [[likely]]
    return block;
  return consider(block, bytes, source);
}

template <class Call>
void* reallocated(void* old, size_t bytes, Source source, Call call) {
  const std::uint64_t serial = old && Blocks::may_hold(old) ? moving(old) : 0;
  void* block = call();
  if (serial != 0 && (block || bytes == 0)) moved(old, serial);
  return allocated(block, bytes, source);
}

// `malloc` and `free` end in a jump through these, since a call and a look at its result would cost
// twice as much as all the rest. The slow paths keep them up to date.
constinit std::atomic<void* (*)(size_t)> plain_malloc =
    +[](size_t bytes) { return next_malloc(bytes); };
void first_free(void* block);
constinit std::atomic<void (*)(void*)> plain_free = first_free;

void first_free(void* block) {
  plain_free = reinterpret_cast<void (*)(void*)>(next_free.address());
  next_free(block);
}

void* checked_malloc(size_t bytes) {
  void* block = next_malloc(bytes);
  return block ? block : refused(bytes);
}

[[gnu::noinline]] void* malloc_slowly(size_t bytes) {
  static constinit thread_local unsigned calls = 0;
  if (calls++ % 16 == 0) {
    const auto direct = reinterpret_cast<void* (*)(size_t)>(next_malloc.address());
    const auto wanted = small_requests_can_fail() ? checked_malloc : direct;
    if (plain_malloc.load(std::memory_order_relaxed) != wanted) plain_malloc = wanted;
  }
  void* block = checked_malloc(bytes);
  return block ? consider(block, bytes, Source::heap) : nullptr;
}

[[gnu::noinline]] void free_slowly(void* block) {
  freeing(block);
  next_free(block);
}

constinit thread_local bool is_in_arrow = false;

template <class Call>
auto in_arrow(Call call) {
  is_in_arrow = true;
  const auto answer = call();
  is_in_arrow = false;
  return answer;
}

/// What an allocator maps is its own stock. Its blocks are followed as it hands them out.
bool is_program(const void* caller) {
  const HostGuard guard;
  return guard && !is_in_arrow && module_at(caller).map != module_at(next_malloc.address()).map;
}

size_t in_whole_pages(size_t bytes) {
  const auto page = static_cast<size_t>(::getpagesize());
  return (bytes + page - 1) / page * page;
}

bool is_a_range(const void* start, size_t bytes) {
  return bytes > 0 && reinterpret_cast<std::uintptr_t>(start) % ::getpagesize() == 0;
}

struct Backing {
  Source source;
  std::uint64_t file = 0;
};

/// Nothing for a device, whose pages the kernel does not count as resident.
std::optional<Backing> backing_of_file(int descriptor) {
  constexpr long tmpfs = 0x01021994;
  const HostGuard guard;
  struct stat file {};
  struct statfs system {};
  if (::fstat(descriptor, &file) != 0 || !S_ISREG(file.st_mode)) return std::nullopt;
  const bool is_in_memory = ::fstatfs(descriptor, &system) == 0 && system.f_type == tmpfs;
  return Backing{is_in_memory ? Source::shared : Source::file,
                 mixed(mixed(1, file.st_dev), file.st_ino)};
}

Backing anonymous_backing(void* start, size_t bytes, int access, int flags, const void* caller) {
  constexpr size_t arena_bytes = size_t{1} << 20U;
  if ((flags & MAP_SHARED) != 0)
    return {Source::shared, mixed(mixed(1, ::getpid()), reinterpret_cast<std::uintptr_t>(start))};
  if (access == PROT_NONE) return {Source::reservation};
  const HostGuard guard;
  const bool is_arena =
      bytes == arena_bytes && python_module() && module_at(caller).map == python_module();
  return {is_arena ? Source::arena : Source::mapping};
}

}  // namespace

HIWATER_EXPORT void* malloc(size_t bytes) noexcept {
  if (sampler.passes(bytes)) [[likely]]
    return plain_malloc.load(std::memory_order_relaxed)(bytes);
  return malloc_slowly(bytes);
}

void free_block(void* block) {
  if (Blocks::may_hold(block)) [[unlikely]]
    return free_slowly(block);
  plain_free.load(std::memory_order_relaxed)(block);
}

HIWATER_EXPORT [[gnu::flatten]] void free(void* block) noexcept { free_block(block); }

// C23's. `free` serves whichever allocator is behind us, and not all of them have these.
HIWATER_EXPORT void free_sized(void* block, size_t /*bytes*/) noexcept { free_block(block); }
HIWATER_EXPORT void free_aligned_sized(void* block, size_t /*alignment*/,
                                       size_t /*bytes*/) noexcept {
  free_block(block);
}

HIWATER_EXPORT void* calloc(size_t count, size_t size) noexcept {
  static constinit Next<void*(size_t, size_t)> next("calloc");
  size_t bytes = 0;
  if (__builtin_mul_overflow(count, size, &bytes)) bytes = SIZE_MAX;
  return allocated(next(count, size), bytes, Source::zeroed_heap);
}

HIWATER_EXPORT void* realloc(void* old, size_t bytes) noexcept {
  static constinit Next<void*(void*, size_t)> next("realloc");
  return reallocated(old, bytes, Source::heap, [&] { return next(old, bytes); });
}

HIWATER_EXPORT int posix_memalign(void** block, size_t alignment, size_t bytes) noexcept {
  static constinit Next<int(void**, size_t, size_t)> next("posix_memalign");
  const int error = next(block, alignment, bytes);
  if (error == ENOMEM) request_failed(bytes);
  if (error == 0 && *block) allocated(*block, bytes);
  return error;
}

HIWATER_EXPORT void* aligned_alloc(size_t alignment, size_t bytes) noexcept {
  static constinit Next<void*(size_t, size_t)> next("aligned_alloc");
  return allocated(next(alignment, bytes), bytes);
}

HIWATER_EXPORT void* memalign(size_t alignment, size_t bytes) noexcept {
  static constinit Next<void*(size_t, size_t)> next("memalign");
  return allocated(next(alignment, bytes), bytes);
}

HIWATER_EXPORT void* valloc(size_t bytes) noexcept {
  static constinit Next<void*(size_t)> next("valloc");
  return allocated(next(bytes), bytes);
}

// Arrow has a mimalloc of its own, and from release 25 calls it through these.

HIWATER_EXPORT void* arrow_mi_malloc_aligned(size_t bytes, size_t alignment) {
  static constinit Next<void*(size_t, size_t)> next("arrow_mi_malloc_aligned");
  return allocated(in_arrow([&] { return next(bytes, alignment); }), bytes, Source::arrow_heap);
}

HIWATER_EXPORT void* arrow_mi_realloc_aligned(void* old, size_t bytes, size_t alignment) {
  static constinit Next<void*(void*, size_t, size_t)> next("arrow_mi_realloc_aligned");
  return reallocated(old, bytes, Source::arrow_heap,
                     [&] { return in_arrow([&] { return next(old, bytes, alignment); }); });
}

HIWATER_EXPORT void arrow_mi_free(void* block) {
  static constinit Next<void(void*)> next("arrow_mi_free");
  if (Blocks::may_hold(block)) freeing(block);
  is_in_arrow = true;
  next(block);
  is_in_arrow = false;
}

HIWATER_EXPORT void* mmap(void* wish, size_t bytes, int access, int flags, int descriptor,
                          off_t offset) noexcept {
  const void* caller = __builtin_return_address(0);
  if (!is_program(caller)) return next_mmap(wish, bytes, access, flags, descriptor, offset);
  if ((flags & MAP_FIXED) != 0 && is_a_range(wish, bytes)) unmapping(wish, in_whole_pages(bytes));
  void* start = next_mmap(wish, bytes, access, flags, descriptor, offset);
  if (start == MAP_FAILED) {
    if (access != PROT_NONE) refused(bytes);
    return start;
  }
  const auto backing = (flags & MAP_ANONYMOUS) != 0
                           ? anonymous_backing(start, bytes, access, flags, caller)
                           : backing_of_file(descriptor);
  if (backing) mapped(start, in_whole_pages(bytes), backing->source, backing->file);
  return start;
}

HIWATER_EXPORT void* mmap64(void*, size_t, int, int, int, off64_t) noexcept
    __attribute__((alias("mmap")));

HIWATER_EXPORT int munmap(void* start, size_t bytes) noexcept {
  static constinit Next<int(void*, size_t)> next("munmap");
  if (is_a_range(start, bytes) && is_program(__builtin_return_address(0)))
    unmapping(start, in_whole_pages(bytes));
  return next(start, bytes);
}

HIWATER_EXPORT void* mremap(void* old, size_t old_bytes, size_t bytes, int flags, ...) noexcept {
  static constinit Next<void*(void*, size_t, size_t, int, void*)> next("mremap");
  std::va_list more;
  va_start(more, flags);
  void* wish = (flags & ~MREMAP_MAYMOVE) != 0 ? va_arg(more, void*) : nullptr;
  va_end(more);
  const bool is_followed = is_a_range(old, old_bytes) && is_program(__builtin_return_address(0));
  if (is_followed && (flags & MREMAP_FIXED) != 0) unmapping(wish, in_whole_pages(bytes));
  const auto known = is_followed ? unmapping(old, in_whole_pages(old_bytes)) : trace::Block{};
  void* start = next(old, old_bytes, bytes, flags, wish);
  if (known.size == 0) return start;
  if (start == MAP_FAILED) {
    mapped(old, in_whole_pages(old_bytes), known.source, known.file);
    if ((flags & MREMAP_MAYMOVE) != 0) refused(bytes);
  } else {
    mapped(start, in_whole_pages(bytes), known.source, known.file);
  }
  return start;
}

HIWATER_EXPORT int madvise(void* start, size_t bytes, int advice) noexcept {
  static constinit Next<int(void*, size_t, int)> next("madvise");
  if ((advice == MADV_DONTNEED || advice == MADV_REMOVE) && is_program(__builtin_return_address(0)))
    discarding(bytes);
  return next(start, bytes, advice);
}

/// The way out of a forked worker, which runs no destructors.
HIWATER_EXPORT void _exit(int status) {
  static constinit Next<void(int)> next("_exit");
  exiting();
  next(status);
  __builtin_unreachable();
}

}  // namespace hiwater::inject

// NOLINTEND(readability-inconsistent-declaration-parameter-name, bugprone-reserved-identifier)
