#pragma once

#include <functional>
#include <utility>

#include "base/system/snapshot_request.hpp"
#include "base/system/ticker.hpp"

namespace hiwater {

/// hiwater's side of a `SnapshotRequest`: calls `on_request` from a thread of its own whenever new
/// requests arrive. The owner acknowledges them. The destructor releases all waiters.
class SnapshotRequestListener {
 public:
  SnapshotRequestListener(SnapshotRequest& snapshot_request, std::function<void()> on_request)
      : request_(snapshot_request),
        ticker_([this, on_request = std::move(on_request),
                 seen = snapshot_request.last_acknowledged.load()](bool is_last) mutable {
          hold_listener_mutex(!is_last);
          if (is_listening_) SnapshotRequest::futex_wait(request_.last_requested, seen, {1, 0});
          if (!is_listening_) return Ticker::forever;
          if (const std::uint32_t last_requested = request_.last_requested;
              std::exchange(seen, last_requested) != last_requested)
            on_request();
          return 0.0;
        }) {}

  ~SnapshotRequestListener() {
    is_listening_ = false;
    request_.acknowledge(request_.submit());
  }

 private:
  /// Locks or unlocks the robust mutex. Must run on the listening thread, which owns the lock.
  void hold_listener_mutex(bool should_hold) {
    if (std::exchange(holds_mutex_, should_hold) == should_hold) return;
    if (!should_hold) {
      ::pthread_mutex_unlock(&request_.listener_mutex);
      return;
    }
    pthread_mutexattr_t attributes;
    ::pthread_mutexattr_init(&attributes);
    ::pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    ::pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    ::pthread_mutex_init(&request_.listener_mutex, &attributes);
    ::pthread_mutex_lock(&request_.listener_mutex);
  }

  SnapshotRequest& request_;
  std::atomic<bool> is_listening_ = true;
  bool holds_mutex_ = false;
  Ticker ticker_;  // Declared last, since its thread uses the other members.
};

}  // namespace hiwater
