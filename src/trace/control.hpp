#pragma once

#include <functional>
#include <optional>

#include "base/system/snapshot_request_listener.hpp"
#include "protocol/host_layout.hpp"
#include "trace/folder.hpp"

namespace hiwater {

/// Owns the control file, a mapping shared with every instrumented process. It holds the settings,
/// the snapshot requests and the event ring.
class ControlFile {
 public:
  explicit ControlFile(const TraceFolder& folder);
  ControlFile(const ControlFile&) = delete;
  ControlFile& operator=(const ControlFile&) = delete;
  ~ControlFile();

  trace::Control* operator->() const { return shared_; }

  /// Calls `on_request` on a separate thread, until `stop_listening`. A process requests a snapshot
  /// of its live allocations before a free or an exit that could end a peak, and waits for it.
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
