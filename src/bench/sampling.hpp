#pragma once

// When to stop warming up and when to stop sampling. It knows bodies and clocks only through
// `Workload`, so that tests can script both.

#include <cstdint>
#include <optional>
#include <vector>

#include "record/record.hpp"

namespace hiwater {

/// One batch of calls. Times are for each call.
struct Sample {
  double seconds = 0;  ///< Until the work is done, on the device too.
  double launch_seconds = 0;
  std::optional<double> gpu_seconds;
  std::optional<double> clock_hertz;
  bool throttled = false;
};

class Workload {
 public:
  virtual ~Workload() = default;
  virtual Sample take(std::uint64_t calls) = 0;
  virtual double now() = 0;
};

struct SamplingPlan {
  double time_limit_seconds = 2;
  std::optional<std::int64_t> iterations;
  std::optional<std::int64_t> warmup;
  std::uint64_t largest_batch = std::uint64_t{1} << 32U;
  bool on_device = false;
};

struct Series {
  std::vector<Sample>
      samples;  ///< Never empty. Throttled ones are here only if there are few others.
  Sampling how;
  bool always_throttled = false;
  bool never_levelled_off = false;
};

Series collect_samples(Workload& workload, const SamplingPlan& plan);

}  // namespace hiwater
