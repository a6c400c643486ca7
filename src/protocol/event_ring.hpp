#pragma once

// The queue through which profiled processes tell hiwater what happened, and when. The injected
// library only records events, and hiwater's analyses draw the conclusions.
//
// One ring, in the control file, serves the whole process tree, so a fork has nothing to set up and
// the events of a killed process survive. Any thread may push, even from a signal handler, and one
// thread of hiwater drains. Nobody ever waits:
//   - A producer takes the next index, and claims that slot by changing its state from `free` to
//     `writing`. If the slot is not free, the ring is full, and the event is dropped and counted.
//   - The consumer takes only `ready` slots, so a producer that is killed or stopped in mid-write
//     holds up nothing but its own slot.
// Events can therefore arrive slightly out of order. Each has its time.
//
// Example: threads A, B and C take the indices 7, 8 and 9, and B is preempted. A drain takes 7 and
// 9, and the next one looks at 8 again. If B is later still, its event is taken when the ring comes
// round, or by the final drain.

#include <array>
#include <atomic>
#include <cstdint>

#include "protocol/stack_layout.hpp"

namespace hiwater::trace {

enum class EventKind : std::uint8_t {
  cpu_sample,           ///< `value` is the thread's CPU nanoseconds since its last sample.
  profiler_cpu_sample,  ///< The same, when the sample fell in the profiler's own code.
};

struct Event {
  std::int64_t nanoseconds;  ///< On the monotonic clock.
  std::int64_t value;
  std::int32_t process;  ///< In its own PID namespace, as is the thread's id.
  std::int32_t thread;
  Offset stack;  ///< In the frame tree, or 0.
  EventKind kind;
};

/// All zero bytes are an empty ring.
class EventRing {
 public:
  /// At 20 drains a second, enough for a sample at every kernel tick on 160 cores.
  static constexpr std::uint64_t capacity = 8192;

  void push(const Event& event) {
    Slot& slot = slots_[next_index_.fetch_add(1, std::memory_order_relaxed) % capacity];
    if (State expected = State::free;
        !slot.state.compare_exchange_strong(expected, State::writing)) {
      ++dropped_;
      return;
    }
    slot.event = event;
    slot.state.store(State::ready, std::memory_order_release);
  }

  /// The number of pushes so far.
  std::uint64_t end_index() const { return next_index_; }

  /// Passes on the ready events from index `begin` up to `end`, and frees their slots.
  template <class OnEvent>
  void take(std::uint64_t begin, std::uint64_t end, OnEvent on_event) {
    for (std::uint64_t index = begin; index != end && index - begin < capacity; ++index) {
      Slot& slot = slots_[index % capacity];
      if (slot.state.load(std::memory_order_acquire) != State::ready) continue;
      const Event event = slot.event;
      slot.state.store(State::free, std::memory_order_release);
      on_event(event);
    }
  }

  /// Discards all events, and frees the slots of producers that were killed in mid-write.
  void clear() {
    for (Slot& slot : slots_) slot.state = State::free;
    dropped_ = 0;
  }

  /// How many events were dropped since the last call.
  std::uint64_t take_dropped_count() { return dropped_.exchange(0); }

 private:
  enum class State : std::uint32_t { free, writing, ready };
  struct Slot {
    std::atomic<State> state;
    Event event;
  };

  alignas(64) std::atomic<std::uint64_t> next_index_;
  std::atomic<std::uint64_t> dropped_;
  alignas(64) std::array<Slot, capacity> slots_;
};

}  // namespace hiwater::trace
