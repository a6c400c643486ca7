#pragma once

#include "bench/workloads.hpp"
#include "record/record.hpp"

namespace hiwater {

enum class MemoryPass { wanted, skipped };

/// A body with its timer and its samples. `stream` is null for the host alone.
class TimedBody {
 public:
  /// It warms the body up.
  TimedBody(const Body& body, const Stream* stream, const SamplingPlan& plan);
  TimedBody(const TimedBody&) = delete;
  TimedBody& operator=(const TimedBody&) = delete;
  ~TimedBody() = default;

  Sampler& sampler() { return sampler_; }

  /// Throws if the body was given a stream, and queues nothing on it.
  void require_work_on_stream(const Result& timed);

  /// Once it has been sampled. It calls the body once more for its memory. There is no name yet.
  Result result(MemoryPass memory);

 private:
  Workload& new_workload(const SamplingPlan& plan);

  Body body_;
  std::unique_ptr<DeviceTimer> timer_;
  std::optional<HostWorkload> on_host_;
  std::optional<DeviceWorkload> on_device_;
  Sampler sampler_;
};

/// Times a body by itself.
Result benchmark_body(const Body& body, const Stream* stream, const SamplingPlan& plan,
                      MemoryPass memory = MemoryPass::wanted);

}  // namespace hiwater
