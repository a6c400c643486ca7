#pragma once

// A thread of the program may be running on a tiny stack, as a coroutine or a goroutine does. So
// whatever needs more than a few hundred bytes of stack runs on one from this library's pool.

#include <cstddef>

namespace hiwater::inject {

/// The program's own handlers run on it too when it is a thread's alternate signal stack, so it is
/// far larger than a stack walk needs. Only the pages that are used take memory.
constexpr std::size_t pooled_stack_bytes = std::size_t{256} << 10U;

/// One stack of the pool, with a guard page below it.
struct PooledStack {
  char* bottom = nullptr;  ///< Null if none could be had.
  std::size_t slot = 0;

  static PooledStack take();
  void give_back() const;

  char* top() const { return bottom + pooled_stack_bytes; }
};

/// Calls a function on a stack of the pool. Signals are blocked meanwhile, since a garbage
/// collector's handler would take that stack for the thread's. False if no stack could be had.
bool call_on_own_stack(void (*function)(void*), void* argument);

template <class Work>
bool on_own_stack(Work work) {
  return call_on_own_stack([](void* own) { (*static_cast<Work*>(own))(); }, &work);
}

}  // namespace hiwater::inject
