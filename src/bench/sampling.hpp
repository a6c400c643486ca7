#pragma once

// Decides how long a benchmark warms up, how many calls go into a sample, and when sampling stops.
//
// One call is often too short to time, so a sample is the mean of a batch of calls. The warm-up
// sizes the batch to last about 0.1 ms on the host, or 1 ms on a device. The reported time is the
// median of the samples. Sampling stops once the median's 95% confidence interval is narrow enough,
// or at the time limit, of which the warm-up may use half. A plan can fix both counts instead.
//
// Invariants: there is at least one sample, even if one call outlasts the time limit. A batch has
// from 1 to `max_batch_calls` calls. Warm-up and priming calls are in no sample. A fixed number of
// iterations is met exactly.
//
// Example: a host body takes 1 µs. During the 2 ms warm-up its batch grows from 1 to 10 to 100
// calls. The interval is first checked after 20 ms, at about 200 samples. Sampling stops if it is
// within ±1% of the median. From 40 ms on, ±2.5% is enough.
//
// The body and the clock are reached only through `Workload`, so that tests can script both.

#include <cstdint>
#include <optional>
#include <vector>

#include "record/record.hpp"

namespace hiwater {

/// The timing of one batch of calls. Every time is the mean per call.
struct Sample {
  double seconds = 0;         ///< Wall time until the work is done, on the device too.
  double launch_seconds = 0;  ///< Until the call returns. Only for device work.
  std::optional<double> gpu_seconds;
  std::optional<double> clock_hertz;
  bool throttled = false;
  /// The stream was blocked while the batch was queued. That keeps launch gaps out of
  /// `gpu_seconds`, but inflates `seconds`, since in real use launching and running overlap.
  bool stream_blocked = false;
  std::optional<double> cpu_seconds;
};

/// The samples whose `stream_blocked` has the given value, or all samples if none has.
std::vector<Sample> samples_where_blocked(const std::vector<Sample>& samples, bool stream_blocked);

/// The code to time, and the clock that the time limits are measured on.
class Workload {
 public:
  virtual ~Workload() = default;
  /// Runs and times one batch.
  virtual Sample take(std::uint64_t calls) = 0;
  virtual double now() = 0;  ///< In seconds.
};

struct SamplingPlan {
  double time_limit_seconds = 2;
  std::optional<std::int64_t> iterations;  ///< Timed calls. Overrides the stopping rule.
  std::optional<std::int64_t> warmup;      ///< Untimed calls. Overrides the warm-up rule.
  std::uint64_t max_batch_calls = std::uint64_t{1} << 32U;
  bool on_device = false;
  /// Block the stream in every sample, not in every other one. That inflates the `time` metric.
  bool device_time_of_every_call = false;
  bool with_cpu_time = false;
};

struct SampleSet {
  /// Never empty. Includes throttled samples only if `always_throttled`.
  std::vector<Sample> samples;
  Sampling sampling;
  bool always_throttled = false;    ///< Too few samples were free of throttling.
  bool never_levelled_off = false;  ///< The device was still speeding up as the warm-up ended.
};

/// Untimed calls before a sample, which re-warm the caches and the branch predictor after another
/// workload has run. Their number varies, or work that a body does on every nth call could always
/// fall among them and never be timed.
enum class Priming { none, usual, one_call_more };

class Sampler {
 public:
  /// Runs the warm-up.
  Sampler(Workload& workload, const SamplingPlan& plan);

  /// Samples until the stopping rule is met, or until the plan's iteration count is reached.
  void sample_alone();

  /// Takes one sample, after another workload has run. `fixed_batch` applies only if the plan has
  /// an iteration count. Returns nothing once that count is reached.
  std::optional<Sample> take_turn(std::uint64_t fixed_batch, Priming priming);

  /// Gives both samplers the larger of their batch sizes, if the two are within a factor of 4. The
  /// fixed overhead of a batch then biases both alike.
  void share_batch_with(Sampler& other);

  /// Records why sampling ended. `reason` is a constant from the namespace `stopped`.
  void stop(const char* reason) { collected_.sampling.stopped = reason; }

  SampleSet finish();

  const SamplingPlan& plan() const { return plan_; }
  double now() const { return workload_.now(); }
  /// What was left of the time limit when the warm-up ended.
  double seconds_left() const { return seconds_left_; }
  /// The total time spent in priming calls.
  double priming_seconds() const { return priming_seconds_; }
  /// The batch size for a plan that has an iteration count.
  std::uint64_t fixed_batch() const;
  bool has_reached_count() const {
    return plan_.iterations && collected_.sampling.iterations >= *plan_.iterations;
  }

  /// The shortest time per call during the warm-up, leaving out the first call.
  std::optional<double> fastest_warmup_seconds() const { return fastest_warmup_seconds_; }

 private:
  Sample take_warmup_sample(std::uint64_t calls);
  double warmup_deadline() const { return deadline_ - plan_.time_limit_seconds / 2; }
  void warm_up_host();
  void warm_up_device();
  Sample take_sample(std::uint64_t calls);
  Sample take_fixed_batch(std::uint64_t batch);
  Sample take_adaptive_batch();
  void sample_until_precise();

  Workload& workload_;
  SamplingPlan plan_;
  double deadline_;
  double seconds_left_ = 0;
  double priming_seconds_ = 0;
  std::uint64_t batch_calls_ = 1;
  bool has_been_called_ = false;
  std::optional<double> fastest_warmup_seconds_;
  SampleSet collected_;
  std::vector<Sample> throttled_;
};

}  // namespace hiwater
