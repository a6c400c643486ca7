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
  /// The stream was held back. That keeps launch gaps out of `gpu_seconds`, and spoils `seconds`,
  /// since in real use launching and running overlap.
  bool held = false;
};

/// The samples that were held, or that were not. All of them, if there are none of that kind.
std::vector<Sample> samples_where_held(const std::vector<Sample>& samples, bool held);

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
  bool device_time_of_every_call = false;  ///< At the price of a true `time`.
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
