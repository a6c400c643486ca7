#pragma once

// Times one body, on the host or on a device, and turns its samples into a `Result`.

#include "bench/workloads.hpp"
#include "record/record.hpp"

namespace hiwater {

enum class MemoryMeasurement { wanted, skipped };

/// A body with its device timer and its sampler. `stream` is null for a host-only body.
class TimedBody {
 public:
  /// Runs the warm-up.
  TimedBody(const Body& body, const Stream* stream, const SamplingPlan& plan);
  TimedBody(const TimedBody&) = delete;
  TimedBody& operator=(const TimedBody&) = delete;
  ~TimedBody() = default;

  Sampler& sampler() { return sampler_; }

  /// Throws if the body was given a stream, but queues no work on it.
  void require_work_on_stream(const Result& timed);

  /// Call after sampling. Measuring memory takes one more call of the body. The result has no name.
  Result result(MemoryMeasurement memory);

 private:
  Workload& new_workload(const SamplingPlan& plan);

  Body body_;
  std::unique_ptr<DeviceTimer> timer_;
  std::optional<HostWorkload> on_host_;
  std::optional<DeviceWorkload> on_device_;
  Sampler sampler_;
};

/// Warms up and times a single body, without interleaving.
Result benchmark_body(const Body& body, const Stream* stream, const SamplingPlan& plan,
                      MemoryMeasurement memory);

}  // namespace hiwater
