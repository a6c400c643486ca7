#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

namespace simulated {

/// A device's one stream. Its clock counts 0.1 ns for each byte filled, and the real time for which
/// it stood idle: so only work that was queued with no gaps is timed exactly.
class DeviceStream {
 public:
  void add(std::function<void()> work) {
    const std::lock_guard lock(mutex_);
    queue_.push_back(std::move(work));
    changed_.notify_all();
  }

  void fill(std::size_t bytes) {
    add([this, took = Seconds(static_cast<double>(bytes) * 1e-10)] {
      std::this_thread::sleep_for(took);
      clock_ += took;
    });
  }

  template <class Event>
  Event new_event() {
    return reinterpret_cast<Event>(&events_.emplace_back());
  }
  void record(void* event) {
    add([this, event] { *static_cast<Seconds*>(event) = clock_; });
  }
  static float milliseconds_between(void* start, void* end) {
    return static_cast<float>(
        1e3 * (*static_cast<Seconds*>(end) - *static_cast<Seconds*>(start)).count());
  }

  void synchronize() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return queue_.empty(); });
  }

  [[noreturn]] void serve() {
    for (std::unique_lock lock(mutex_);; changed_.notify_all()) {
      if (queue_.empty()) {
        const auto idle_since = std::chrono::steady_clock::now();
        changed_.wait(lock, [&] { return !queue_.empty(); });
        clock_ += std::chrono::steady_clock::now() - idle_since;
      }
      const std::function<void()> work = queue_.front();
      lock.unlock();
      work();
      lock.lock();
      queue_.pop_front();
    }
  }

 private:
  using Seconds = std::chrono::duration<double>;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::function<void()>> queue_;
  std::deque<Seconds> events_;
  Seconds clock_{};
};

inline DeviceStream& stream() {
  static DeviceStream* const running = [] {
    auto* made = new DeviceStream;
    std::thread(&DeviceStream::serve, made).detach();
    return made;
  }();
  return *running;
}

}  // namespace simulated
