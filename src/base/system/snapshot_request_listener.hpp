#pragma once

#include <functional>
#include <utility>

#include "base/system/snapshot_request.hpp"
#include "base/system/ticker.hpp"

namespace hiwater {

/// Calls a function from a thread of its own whenever the bell rings. Its end releases all who
/// wait.
class DoorbellListener {
 public:
  DoorbellListener(Doorbell& bell, std::function<void()> on_ring)
      : bell_(bell),
        ticker_([this, on_ring = std::move(on_ring),
                 seen = bell.answered.load()](bool is_last) mutable {
          show_presence(!is_last);
          if (is_listening_) Doorbell::await_change(bell_.asked, seen, {1, 0});
          if (!is_listening_) return Ticker::forever;
          if (const std::uint32_t asked = bell_.asked; std::exchange(seen, asked) != asked)
            on_ring();
          return 0.0;
        }) {}

  ~DoorbellListener() {
    is_listening_ = false;
    bell_.answer(bell_.ring());
  }

 private:
  /// On the listening thread, which holds the mutex for as long as it listens.
  void show_presence(bool is_present) {
    if (std::exchange(holds_mutex_, is_present) == is_present) return;
    if (!is_present) {
      ::pthread_mutex_unlock(&bell_.listener);
      return;
    }
    pthread_mutexattr_t kind;
    ::pthread_mutexattr_init(&kind);
    ::pthread_mutexattr_setpshared(&kind, PTHREAD_PROCESS_SHARED);
    ::pthread_mutexattr_setrobust(&kind, PTHREAD_MUTEX_ROBUST);
    ::pthread_mutex_init(&bell_.listener, &kind);
    ::pthread_mutex_lock(&bell_.listener);
  }

  Doorbell& bell_;
  std::atomic<bool> is_listening_ = true;
  bool holds_mutex_ = false;
  Ticker ticker_;  // Last, since its thread uses the others.
};

}  // namespace hiwater
