#pragma once

#include <pthread.h>

#include <atomic>
#include <cerrno>

#define HIWATER_EXPORT extern "C" [[gnu::visibility("default")]]

namespace hiwater::inject {

/// Held while our own code runs in a thread of the target. It keeps that code from being entered
/// again, by what it calls or by a signal handler, and from changing errno or being cancelled.
/// Every system call of ours is made under one, so that `stop_recording` can end them all.
class Guard {
 public:
  explicit Guard(bool may_enter = true) : is_first_(may_enter && !is_inside && enter()) {
    if (is_first_) ::pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state_);
  }
  Guard(const Guard&) = delete;
  Guard& operator=(const Guard&) = delete;
  ~Guard() {
    if (!is_first_) return;
    errno = errno_before_;
    leave();
    ::pthread_setcancelstate(cancel_state_, nullptr);
  }

  /// False if the thread was inside already, or recording has stopped. The call must then only be
  /// passed on.
  explicit operator bool() const { return is_first_; }

  /// For hiwater's own threads in a process that observes itself.
  static void exempt_this_thread() { is_inside = true; }

  /// For good, in this process and its forks. It touches no thread-local storage.
  static bool has_stopped() { return is_stopped.load(std::memory_order_relaxed); }
  static void stop_recording() { is_stopped = true; }

  static int threads_inside() { return inside_count; }

  /// For a forked child, where the other threads will never leave.
  static void forget_other_threads() { inside_count = is_inside ? 1 : 0; }

 private:
  static bool enter() {
    if (has_stopped()) return false;
    is_inside = true;
    ++inside_count;
    if (!is_stopped) return true;
    leave();
    return false;
  }

  static void leave() {
    --inside_count;
    is_inside = false;
  }

  static inline constinit thread_local bool is_inside = false;
  // On cache lines of their own, since one is written often and the other is read in fast paths.
  alignas(64) static inline constinit std::atomic<int> inside_count = 0;
  alignas(64) static inline constinit std::atomic<bool> is_stopped = false;

  bool is_first_;
  int errno_before_ = errno;
  int cancel_state_ = 0;
};

}  // namespace hiwater::inject
