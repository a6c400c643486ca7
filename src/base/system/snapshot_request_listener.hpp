#pragma once

#include <functional>
#include <utility>

#include "base/system/snapshot_request.hpp"
#include "base/system/ticker.hpp"

namespace hiwater {

/// Calls a function from a thread of its own whenever the snapshot_request rings. Its end releases
/// all who wait.
class SnapshotRequestListener {
 public:
  SnapshotRequestListener(SnapshotRequest& snapshot_request, std::function<void()> on_ring)
      : request_(snapshot_request),
        ticker_([this, on_ring = std::move(on_ring),
                 seen = snapshot_request.answered.load()](bool is_last) mutable {
          show_presence(!is_last);
          if (is_listening_) SnapshotRequest::await_change(request_.asked, seen, {1, 0});
          if (!is_listening_) return Ticker::forever;
          if (const std::uint32_t asked = request_.asked; std::exchange(seen, asked) != asked)
            on_ring();
          return 0.0;
        }) {}

  ~SnapshotRequestListener() {
    is_listening_ = false;
    request_.answer(request_.ring());
  }

 private:
  /// On the listening thread, which holds the mutex for as long as it listens.
  void show_presence(bool is_present) {
    if (std::exchange(holds_mutex_, is_present) == is_present) return;
    if (!is_present) {
      ::pthread_mutex_unlock(&request_.listener);
      return;
    }
    pthread_mutexattr_t kind;
    ::pthread_mutexattr_init(&kind);
    ::pthread_mutexattr_setpshared(&kind, PTHREAD_PROCESS_SHARED);
    ::pthread_mutexattr_setrobust(&kind, PTHREAD_MUTEX_ROBUST);
    ::pthread_mutex_init(&request_.listener, &kind);
    ::pthread_mutex_lock(&request_.listener);
  }

  SnapshotRequest& request_;
  std::atomic<bool> is_listening_ = true;
  bool holds_mutex_ = false;
  Ticker ticker_;  // Last, since its thread uses the others.
};

}  // namespace hiwater
