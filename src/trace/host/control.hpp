#pragma once

#include <atomic>
#include <functional>
#include <optional>

#include "base/system/snapshot_request_listener.hpp"
#include "protocol/host_layout.hpp"
#include "trace/folder.hpp"

namespace hiwater {

/// hiwater's side of the file by which processes ask to be looked at, and wait until they are.
class HostControl {
 public:
  explicit HostControl(const TraceFolder& folder);
  HostControl(const HostControl&) = delete;
  HostControl& operator=(const HostControl&) = delete;
  ~HostControl();

  trace::Control* operator->() const { return shared_; }

  /// Calls `on_request` from a thread of its own, until `stop_listening`.
  void listen(std::function<void()> on_request) {
    listener_.emplace(shared_->snapshot_request, std::move(on_request));
  }

  /// From then on nobody waits.
  void stop_listening();

 private:
  trace::Control* shared_;
  std::optional<SnapshotRequestListener> listener_;
};

}  // namespace hiwater
