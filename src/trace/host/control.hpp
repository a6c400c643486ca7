#pragma once

#include <atomic>
#include <functional>
#include <optional>

#include "base/system/snapshot_request_listener.hpp"
#include "protocol/host_layout.hpp"
#include "trace/folder.hpp"

namespace hiwater {

/// Owns the control file, a mapping shared with every instrumented process. Through the file, a
/// process requests a snapshot and waits until the snapshot has been taken.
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

  /// Afterwards, no process requests or waits for a snapshot.
  void stop_listening();

 private:
  trace::Control* shared_;
  std::optional<SnapshotRequestListener> listener_;
};

}  // namespace hiwater
