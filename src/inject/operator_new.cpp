// A separate library, for programs that preload jemalloc, tcmalloc or mimalloc. The `operator new`
// of those allocators bypasses `malloc` and so our hooks, though its blocks are interchangeable
// with malloc's. These replacements call `malloc`, as libstdc++'s do.

#include <dlfcn.h>

#include <cstdlib>
#include <new>

namespace {

using std::align_val_t;
using std::nothrow_t;
using std::size_t;

/// If `block` is null, calls the allocator's own operator, which handles new-handlers and
/// exceptions. `name` is that operator's mangled name.
template <class... Arguments>
void* or_next_operator(void* block, const char* name, Arguments... arguments) {
  if (block) return block;
  return reinterpret_cast<void* (*)(Arguments...)>(::dlsym(RTLD_NEXT, name))(arguments...);
}

void* allocate_aligned(size_t bytes, align_val_t alignment) {
  void* block = nullptr;
  return ::posix_memalign(&block, size_t(alignment), bytes) == 0 ? block : nullptr;
}

}  // namespace

#define HIWATER_OPERATORS(brackets, prefix)                                                    \
  void* operator new brackets(size_t bytes) {                                                  \
    return or_next_operator(std::malloc(bytes), prefix, bytes);                                \
  }                                                                                            \
  void* operator new brackets(size_t bytes, const nothrow_t& tag) noexcept {                   \
    return or_next_operator(std::malloc(bytes), prefix "RKSt9nothrow_t", bytes, &tag);         \
  }                                                                                            \
  void* operator new brackets(size_t bytes, align_val_t by) {                                  \
    return or_next_operator(allocate_aligned(bytes, by), prefix "St11align_val_t", bytes, by); \
  }                                                                                            \
  void operator delete brackets(void* block) noexcept { std::free(block); }                    \
  void operator delete brackets(void* block, size_t) noexcept { std::free(block); }            \
  void operator delete brackets(void* block, const nothrow_t&) noexcept { std::free(block); }  \
  void operator delete brackets(void* block, align_val_t) noexcept { std::free(block); }       \
  void operator delete brackets(void* block, size_t, align_val_t) noexcept { std::free(block); }

HIWATER_OPERATORS(, "_Znwm")
HIWATER_OPERATORS([], "_Znam")
