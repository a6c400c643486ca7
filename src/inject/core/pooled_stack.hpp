#pragma once

// A thread of the program may be running on a tiny stack, as a coroutine or a goroutine does. So
// whatever needs more than a few hundred bytes of stack runs on one from this library's pool.

#include <cstddef>

namespace hiwater::inject {

/// Far more than a stack walk needs, since the program's signal handlers also run on a pooled stack
/// that serves as an alternate signal stack. Only the pages that are used take memory.
constexpr std::size_t pooled_stack_bytes = std::size_t{256} << 10U;

/// One stack of the pool, with a guard page below it.
struct PooledStack {
  char* bottom = nullptr;  ///< Null if no stack was available.
  std::size_t slot = 0;

  static PooledStack acquire();
  void release() const;

  char* top() const { return bottom + pooled_stack_bytes; }
};

/// Calls a function on a pooled stack. Signals are blocked meanwhile, since a garbage collector's
/// handler would mistake that stack for the thread's. False if no stack is available.
bool call_on_pooled_stack(void (*function)(void*), void* argument);

template <class Work>
bool on_pooled_stack(Work work) {
  return call_on_pooled_stack([](void* closure) { (*static_cast<Work*>(closure))(); }, &work);
}

}  // namespace hiwater::inject
