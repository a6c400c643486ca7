#pragma once

#include <algorithm>
#include <optional>

#include "base/system/ticker.hpp"
#include "probe/gpu/gpu.hpp"

namespace hiwater {

/// The peak of used memory summed over whole devices, whoever holds it.
class UsedMemoryPeak {
 public:
  explicit UsedMemoryPeak(Gpus gpus)
      : gpus_(std::move(gpus)), ticker_([this](bool) { return poll(); }) {}

  /// Returns nothing if there is no device, if no poll could read every device, or if a poll threw.
  std::optional<Bytes> stop() {
    ticker_.stop();
    return ticker_.take_failure() ? std::nullopt : peak_;
  }

 private:
  double poll() {
    std::optional<Bytes> sum;
    for (const auto& gpu : gpus_) {
      const Reading<Bytes> used = gpu->memory_used();
      if (!used) return interval_seconds;
      sum = sum.value_or(0) + used.value();
    }
    peak_ = std::max(peak_, sum);
    return interval_seconds;
  }

  static constexpr double interval_seconds = 0.01;
  Gpus gpus_;
  std::optional<Bytes> peak_;
  Ticker ticker_;
};

}  // namespace hiwater
