#include "base/system/ticker.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <csignal>
#include <cstdio>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>

namespace hiwater {
namespace {

constexpr double wait_after_failure_seconds = 0.1;

std::atomic<int> stuck_threads = 0;

std::chrono::duration<double> as_duration(double seconds) {
  return std::chrono::duration<double>(std::clamp(seconds, 0.0, 1e9));
}

}  // namespace

struct Ticker::Shared {
  std::thread thread;
  std::mutex mutex;
  std::condition_variable changed;
  bool stopping = false;
  bool stopped = false;
  bool detached = false;
  std::optional<double> new_wait_seconds;

  std::array<char, 256> failure{};  // Not a std::string: the exception may be bad_alloc.

  /// An exception that escaped this thread would terminate the process, which may be the user's.
  double call(const Tick& tick, bool last) {
    try {
      return tick(last);
    } catch (const std::exception& error) {
      const std::lock_guard lock(mutex);
      std::snprintf(failure.data(), failure.size(), "sampling failed: %s", error.what());
      return wait_after_failure_seconds;
    }
  }

  void run(const Tick& tick, double wait_seconds) {
    std::unique_lock lock(mutex);
    for (bool last = false; !last && !detached;) {
      while (changed.wait_for(lock, as_duration(wait_seconds), [&] {
        return stopping || new_wait_seconds;
      }) && !stopping) {
        wait_seconds = *std::exchange(new_wait_seconds, std::nullopt);
      }
      last = stopping;
      lock.unlock();
      wait_seconds = call(tick, last);
      lock.lock();
    }
    stopped = true;
    if (detached) --stuck_threads;
    changed.notify_all();
  }
};

Ticker::Ticker(Tick tick, double first_wait_seconds) : shared_(std::make_shared<Shared>()) {
  sigset_t all;
  sigset_t before;
  ::sigfillset(&all);
  ::pthread_sigmask(SIG_SETMASK, &all, &before);
  // The thread inherits the full mask. The caller's own is restored even if no thread can be made.
  const auto restore = [](const sigset_t* mask) { ::pthread_sigmask(SIG_SETMASK, mask, nullptr); };
  const std::unique_ptr<sigset_t, decltype(restore)> restorer(&before, restore);
  shared_->thread = std::thread([shared = shared_, tick = std::move(tick), first_wait_seconds] {
    shared->run(tick, first_wait_seconds);
  });
}

Ticker::~Ticker() { stop(); }

void Ticker::wake_in(double seconds) {
  const std::lock_guard lock(shared_->mutex);
  shared_->new_wait_seconds = seconds;
  shared_->changed.notify_all();
}

bool Ticker::stop(double timeout_seconds) {
  if (!shared_->thread.joinable()) return !shared_->detached;
  std::unique_lock lock(shared_->mutex);
  shared_->stopping = true;
  shared_->changed.notify_all();
  const bool in_time = shared_->changed.wait_for(lock, as_duration(timeout_seconds),
                                                 [&] { return shared_->stopped; });
  shared_->detached = !in_time;
  if (!in_time) ++stuck_threads;
  lock.unlock();
  in_time ? shared_->thread.join() : shared_->thread.detach();
  return in_time;
}

std::optional<std::string> Ticker::take_failure() {
  const std::lock_guard lock(shared_->mutex);
  if (shared_->failure[0] == '\0') return std::nullopt;
  return std::exchange(shared_->failure, {}).data();
}

bool Ticker::any_stuck() { return stuck_threads > 0; }

}  // namespace hiwater
