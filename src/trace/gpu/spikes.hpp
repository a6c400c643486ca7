#pragma once

// The driver is polled, and so misses memory that comes and goes between two polls. The trace sees
// every allocation, but not the context and the libraries. Together they give the peak.

#include <optional>
#include <string>

#include "base/files/descriptor.hpp"
#include "base/system/ticker.hpp"
#include "record/result.hpp"

namespace hiwater {

/// Follows the traced total during one run, to learn how much more than that the driver counts.
class SpikeWatch {
 public:
  /// `folder` has the run's trace.
  explicit SpikeWatch(const std::string& folder);

  /// Raises `gpu_peak` to the traced peak and that much more, if the polls saw less.
  void correct_gpu_peak(Result& result, double start_seconds);

 private:
  Bytes traced_bytes_at(std::size_t offset) const;
  double usual_untraced_bytes(const std::vector<TimelinePoint>& polls, double start_seconds) const;

  Descriptor trace_;
  std::vector<TimelinePoint> changes_;  // Of the traced total, by the monotonic clock.
  std::optional<Ticker> ticker_;
};

}  // namespace hiwater
