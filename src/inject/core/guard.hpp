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
      : state_(states[int(part)]),
        has_entered_(may_enter && state_.place == Place::outside &&
                     states[int(Part::gpu)].place == Place::outside && enter(state_)) {}
  Guard(const Guard&) = delete;
  Guard& operator=(const Guard&) = delete;
  ~Guard() {
    if (!has_entered_) return;
    errno = errno_before_;
    leave(state_);
  }

  /// False if the thread holds a guard that excludes this one, or recording has stopped. The hook
  /// must then only forward its call.
  explicit operator bool() const { return has_entered_; }

  /// Turns off recording for one of hiwater's own threads, in a process that profiles itself.
  static void exempt_this_thread() { states[int(Part::host)].place = Place::exempt; }

  /// Releases this thread's host guard, whose destructor is about to be skipped by a `longjmp`.
  static void abandon_host_guard() { leave(states[int(Part::host)]); }

  /// Stopping is permanent, and is inherited by forks. Neither call touches thread-local storage.
  static bool has_stopped() { return is_stopped.load(std::memory_order_relaxed); }
  static void stop_recording() { is_stopped = true; }

  static int threads_inside() { return inside_count; }

  /// For a forked child, in which the other threads' guards will never be released.
  static void forget_other_threads() {
    inside_count = int{states[0].place == Place::inside} + int{states[1].place == Place::inside};
  }

 private:
  enum class Place { outside, inside, exempt };

  /// It is kept for the thread, not in the guard, since a jump may have left a guard's frame.
  struct State {
    Place place;
    bool was_cancellable;
  };

  static bool enter(State& state) {
    if (has_stopped()) return false;
    state = {Place::inside, false};
    ++inside_count;
    if (is_stopped) {
      leave(state);
      return false;
    }
    int before = 0;
    ::pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &before);
    state.was_cancellable = before == PTHREAD_CANCEL_ENABLE;
    return true;
  }

  static void leave(State& state) {
    if (state.place != Place::inside) return;
    const bool was_cancellable = state.was_cancellable;
    --inside_count;
    state.place = Place::outside;
    if (was_cancellable) ::pthread_setcancelstate(PTHREAD_CANCEL_ENABLE, nullptr);
  }

  static inline constinit thread_local std::array<State, 2> states{};  // For each part.
  // On separate cache lines: the count is written often, and the flag is read in fast paths.
  alignas(64) static inline constinit std::atomic<int> inside_count = 0;
  alignas(64) static inline constinit std::atomic<bool> is_stopped = false;

  State& state_;
  bool has_entered_;
  int errno_before_ = errno;
};

}  // namespace hiwater::inject
