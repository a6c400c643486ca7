#pragma once

#include <pthread.h>

#include <array>
#include <atomic>
#include <cerrno>

#define HIWATER_EXPORT extern "C" [[gnu::visibility("default")]]

namespace hiwater::inject {

/// A re-entrancy guard, held while this library's code runs in a thread of the target. It detects
/// re-entry from a hooked function or a signal handler, preserves errno, and disables thread
/// cancellation. All our system calls are made under a guard, so `stop_recording` can end them.
class Guard {
 public:
  /// A GPU guard excludes the host part too, so that the tracer's memory is not the program's. The
  /// reverse does not hold: a signal handler that has interrupted the heap profiler may call
  /// `exit`, whose GPU releases must still be recorded.
  enum class Part { host, gpu };

  explicit Guard(Part part = Part::host, bool may_enter = true) : holder_(holders[int(part)]) {
    if (!may_enter || holder_ || holders[int(Part::gpu)] || has_stopped()) return;
    holder_ = this;
    ++inside_count;
    if (is_stopped) {
      leave();
    } else {
      ::pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state_);
    }
  }
  Guard(const Guard&) = delete;
  Guard& operator=(const Guard&) = delete;
  ~Guard() {
    if (!*this) return;
    errno = errno_before_;
    leave();
  }

  /// False if the thread holds a guard that excludes this one, or recording has stopped. The hook
  /// must then only forward its call.
  explicit operator bool() const { return holder_ == this; }

  /// Turns off recording for one of hiwater's own threads, in a process that profiles itself.
  static void exempt_this_thread() { holders[int(Part::host)] = &holders; }

  /// Releases this thread's host guard, whose destructor is about to be skipped by a `longjmp`.
  static void abandon_host_guard() {
    void* holder = holders[int(Part::host)];
    if (holder && holder != &holders) static_cast<Guard*>(holder)->leave();
  }

  /// Stopping is permanent, and is inherited by forks. Neither call touches thread-local storage.
  static bool has_stopped() { return is_stopped.load(std::memory_order_relaxed); }
  static void stop_recording() { is_stopped = true; }

  static int threads_inside() { return inside_count; }

  /// For a forked child, in which the other threads' guards will never be released.
  static void forget_other_threads() {
    inside_count = int{holders[0] != nullptr} + int{holders[1] != nullptr};
  }

 private:
  static constexpr int cancel_state_unchanged = -1;

  void leave() {
    holder_ = nullptr;
    --inside_count;
    if (cancel_state_ != cancel_state_unchanged) ::pthread_setcancelstate(cancel_state_, nullptr);
  }

  /// For each part, the guard that this thread holds, or null.
  static inline constinit thread_local std::array<void*, 2> holders{};
  // On separate cache lines: the count is written often, and the flag is read in fast paths.
  alignas(64) static inline constinit std::atomic<int> inside_count = 0;
  alignas(64) static inline constinit std::atomic<bool> is_stopped = false;

  void*& holder_;
  int errno_before_ = errno;
  int cancel_state_ = cancel_state_unchanged;
};

}  // namespace hiwater::inject
