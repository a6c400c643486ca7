#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <utility>

#include "measure/sample_sink.hpp"

namespace hiwater {

/// Calls `alarm`, once, when a sample exceeds a memory limit. Forwards every sample to `next`.
class LimitWatch final : public SampleSink {
 public:
  struct MaxBytes {
    std::optional<double> host_bytes;
    std::optional<double> gpu_bytes;
  };

  /// `next` may be null.
  LimitWatch(MaxBytes limits, std::function<void()> alarm, std::shared_ptr<SampleSink> next)
      : limits_(limits), alarm_(std::move(alarm)), next_(std::move(next)) {}

  /// Call between runs.
  void rearm() { has_fired_ = false; }

  void host(double seconds, Bytes bytes) override {
    check(bytes, limits_.host_bytes);
    if (next_) next_->host(seconds, bytes);
  }

  void gpu(double seconds, std::optional<Bytes> bytes) override {
    if (bytes) check(*bytes, limits_.gpu_bytes);
    if (next_) next_->gpu(seconds, bytes);
  }

 private:
  void check(Bytes bytes, std::optional<double> limit) {
    if (limit && static_cast<double>(bytes) > *limit && !has_fired_.exchange(true)) alarm_();
  }

  MaxBytes limits_;
  std::function<void()> alarm_;
  std::shared_ptr<SampleSink> next_;
  std::atomic<bool> has_fired_ = false;
};

}  // namespace hiwater
