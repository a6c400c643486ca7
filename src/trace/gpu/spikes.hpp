#pragma once

// Corrects `gpu_peak` for spikes between polls of the driver. The trace sees every allocation, but
// not the memory of the context and libraries. The peak is the traced peak plus that overhead.

#include <optional>
#include <string>

#include "base/files/descriptor.hpp"
#include "base/system/ticker.hpp"
#include "record/result.hpp"

namespace hiwater {

/// Samples the traced total during one run, to estimate the driver's untraced overhead.
class SpikeWatch {
 public:
  /// `folder` has the run's trace.
  explicit SpikeWatch(const std::string& folder);

  /// Raises `gpu_peak` to the traced peak plus the overhead, if the polls saw less.
  void correct_gpu_peak(Result& result, double start_seconds);

 private:
  Bytes traced_bytes_at(std::size_t offset) const;
  double median_untraced_bytes(const std::vector<TimelinePoint>& polls, double start_seconds) const;

  Descriptor trace_;
  std::vector<TimelinePoint> changes_;  // Of the traced total, by the monotonic clock.
  std::optional<Ticker> ticker_;
};

}  // namespace hiwater
