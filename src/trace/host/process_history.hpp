#pragma once

// One process's memory by holder, over the work that it has done (measure/leaks/work_clock.hpp).
//
// The work is cut into at most 64 equal windows, each of which keeps every holder's *floor*: the
// least that it held at any scan in the window. When the process outgrows them, neighbours are
// merged.

#include "measure/leaks/work_clock.hpp"
#include "trace/host/snapshot.hpp"

namespace hiwater {

class ProcessHistory {
 public:
  struct Window {
    double work_seconds;     ///< At its first scan.
    double live_bytes;       ///< The floor of `BlocksHeader::live_bytes`.
    CompactSnapshot floors;  ///< Its `seconds` are those of its first scan.
  };

  void add(const WorkClock::Activity& activity, const Shares& shares, double live_bytes);

  /// Snapshots usually miss what a process frees just before it exits, so it is worked out from
  /// this.
  void end_with(double live_bytes);
  double bytes_released_at_end() const { return bytes_released_at_end_; }

  const std::vector<Window>& windows() const { return windows_; }
  double work_seconds() const { return work_seconds_; }
  double window_seconds() const { return window_seconds_; }
  double last_scan_seconds() const { return last_scan_seconds_; }
  double first_scan_seconds() const { return windows_.front().floors.seconds; }
  double life_seconds() const { return last_scan_seconds_ - first_scan_seconds(); }
  int scans() const { return scans_; }

 private:
  void append(Window window);

  WorkClock clock_;
  double work_seconds_ = 0;
  double last_scan_seconds_ = 0;
  double bytes_released_at_end_ = 0;
  int scans_ = 0;
  double window_seconds_ = 0.01;
  std::vector<Window> windows_;
};

}  // namespace hiwater
