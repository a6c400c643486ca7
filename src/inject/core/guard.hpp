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

  explicit Guard(Part part = Part::host, bool may_enter = true)
      : is_inside_(is_inside_part[int(part)]),
        has_entered_(may_enter && !is_inside_ && !is_inside_part[int(Part::gpu)] && enter()) {
    if (has_entered_) ::pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state_);
  }
  Guard(const Guard&) = delete;
  Guard& operator=(const Guard&) = delete;
  ~Guard() {
    if (!has_entered_) return;
    errno = errno_before_;
    leave();
    ::pthread_setcancelstate(cancel_state_, nullptr);
  }

  /// False if the thread holds a guard that excludes this one, or recording has stopped. The hook
  /// must then only forward its call.
  explicit operator bool() const { return has_entered_; }

  /// Turns off recording for one of hiwater's own threads, in a process that profiles itself.
  static void exempt_this_thread() { is_inside_part[int(Part::host)] = true; }

  /// Stopping is permanent, and is inherited by forks. Neither call touches thread-local storage.
  static bool has_stopped() { return is_stopped.load(std::memory_order_relaxed); }
  static void stop_recording() { is_stopped = true; }

  static int threads_inside() { return inside_count; }

  /// For a forked child, in which the other threads' guards will never be released.
  static void forget_other_threads() {
    inside_count = int{is_inside_part[0]} + int{is_inside_part[1]};
  }

 private:
  bool enter() {
    if (has_stopped()) return false;
    is_inside_ = true;
    ++inside_count;
    if (!is_stopped) return true;
    leave();
    return false;
  }

  void leave() {
    --inside_count;
    is_inside_ = false;
  }

  static inline constinit thread_local std::array<bool, 2> is_inside_part{};
  // On separate cache lines: the count is written often, and the flag is read in fast paths.
  alignas(64) static inline constinit std::atomic<int> inside_count = 0;
  alignas(64) static inline constinit std::atomic<bool> is_stopped = false;

  bool& is_inside_;
  bool has_entered_;
  int errno_before_ = errno;
  int cancel_state_ = 0;
};

}  // namespace hiwater::inject
