#include "bench/sampling.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "bench/precision.hpp"
#include "stats/summary.hpp"

namespace hiwater {
namespace {

// A sample is long enough for the clock's overhead not to matter, and short enough that most
// samples contain no interrupt.
constexpr double host_sample_seconds = 100e-6;
constexpr double device_sample_seconds = 1e-3;

constexpr double host_warmup_seconds = 0.002;
// A device raises its clock rate only after a delay, during which its times look steady. So its
// warm-up compares the medians of successive windows, and lasts for several of them at least.
constexpr double device_window_seconds = 0.1;
constexpr int min_device_windows = 3;
constexpr double plateau_tolerance = 0.02;

// Targets for the relative half-width of the median's confidence interval. If 1% is not reached
// quickly, the machine's speed drifts by more than that, so the target is relaxed.
constexpr double early_target_precision = 0.01;
constexpr double early_target_seconds = 0.04;
constexpr double target_precision = 0.025;
constexpr double min_sampling_seconds = 0.02;
constexpr std::size_t min_samples = 10;
// One burst of load can shift the median of a few long samples. So with fewer than `ample_samples`,
// the minimum sampling time is longer.
constexpr std::size_t ample_samples = 100;
constexpr double min_seconds_with_few_samples = 0.09;
constexpr std::size_t samples_per_batch_doubling = 256;
constexpr std::int64_t max_fixed_samples = 100'000;

/// The times that the stopping rule uses: device times if there are any, or else wall times.
std::vector<double> primary_times_of(const std::vector<Sample>& samples) {
  std::vector<double> times;
  times.reserve(samples.size());
  const bool has_device_times = !samples.empty() && samples.front().gpu_seconds;
  for (const Sample& sample : samples_where_blocked(samples, has_device_times))
    times.push_back(sample.gpu_seconds.value_or(sample.seconds));
  return times;
}

}  // namespace

std::vector<Sample> samples_where_blocked(const std::vector<Sample>& samples, bool stream_blocked) {
  std::vector<Sample> chosen;
  std::copy_if(samples.begin(), samples.end(), std::back_inserter(chosen),
               [&](const Sample& sample) { return sample.stream_blocked == stream_blocked; });
  return chosen.empty() ? samples : chosen;
}

Sampler::Sampler(Workload& workload, const SamplingPlan& plan)
    : workload_(workload), plan_(plan), deadline_(workload.now() + plan.time_limit_seconds) {
  if (plan_.warmup) {
    for (std::int64_t call = 0; call < *plan_.warmup; ++call) take_warmup_sample(1);
  } else if (plan_.on_device) {
    warm_up_device();
  } else {
    warm_up_host();
  }
  seconds_left_ = deadline_ - now();
}

/// Takes a warm-up sample, and resizes the batch towards the target duration. The batch grows at
/// most tenfold a step, since the timing of a short batch is inaccurate.
Sample Sampler::take_warmup_sample(std::uint64_t calls) {
  const Sample sample = workload_.take(calls);
  if (std::exchange(has_been_called_, true))
    fastest_warmup_seconds_ =
        std::min(sample.seconds, fastest_warmup_seconds_.value_or(sample.seconds));
  const double target_seconds = plan_.on_device ? device_sample_seconds : host_sample_seconds;
  // Uses the fastest sample, since one stall would otherwise shrink the batches permanently.
  const double seconds_per_call = std::max(fastest_warmup_seconds_.value_or(sample.seconds), 1e-12);
  const double ideal_batch =
      std::min(std::ceil(target_seconds / seconds_per_call), 10.0 * double(calls));
  batch_calls_ =
      std::clamp<std::uint64_t>(static_cast<std::uint64_t>(ideal_batch), 1, plan_.max_batch_calls);
  return sample;
}

void Sampler::warm_up_host() {
  const auto grow_the_batch = [this] {
    const double until = std::min(now() + host_warmup_seconds, warmup_deadline());
    // Continues past that time while each step still more than doubles the batch.
    for (std::uint64_t previous_batch = 0;
         now() < until || (batch_calls_ > 2 * previous_batch && batch_calls_ > 1);)
      take_warmup_sample(previous_batch = batch_calls_);
  };
  const Sample first = take_warmup_sample(1);  // Not counted: it may load or compile code.
  grow_the_batch();
  // If no later call was nearly as fast as the first, one stall may have used up the warm-up.
  if (fastest_warmup_seconds_ > 2 * first.seconds) grow_the_batch();
}

void Sampler::warm_up_device() {
  take_warmup_sample(1);
  // The first call may compile kernels, so the time limit restarts after it.
  deadline_ = now() + plan_.time_limit_seconds;
  double previous_median = 0;
  for (int windows = 1; now() < warmup_deadline(); ++windows) {
    const double until = std::min(now() + device_window_seconds, warmup_deadline());
    std::vector<Sample> window{take_warmup_sample(batch_calls_)};
    while (now() < until) window.push_back(take_warmup_sample(batch_calls_));
    const double window_median = stats::median(primary_times_of(window));
    if (windows >= min_device_windows && window_median >= previous_median * (1 - plateau_tolerance))
      return;
    collected_.never_levelled_off = windows > 1 &&
                                    window_median < previous_median * (1 - plateau_tolerance) &&
                                    now() >= warmup_deadline();
    previous_median = window_median;
  }
}

Sample Sampler::take_sample(std::uint64_t calls) {
  const Sample sample = workload_.take(calls);
  (sample.throttled ? throttled_ : collected_.samples).push_back(sample);
  collected_.sampling.iterations += static_cast<std::int64_t>(calls);
  return sample;
}

Sample Sampler::take_fixed_batch(std::uint64_t batch) {
  return take_sample(
      std::min<std::uint64_t>(batch, *plan_.iterations - collected_.sampling.iterations));
}

/// Doubles the batch periodically, so that a long run does not collect too many samples.
Sample Sampler::take_adaptive_batch() {
  const Sample sample = take_sample(batch_calls_);
  if ((collected_.samples.size() + throttled_.size()) % samples_per_batch_doubling == 0)
    batch_calls_ = std::min(2 * batch_calls_, plan_.max_batch_calls);
  return sample;
}

std::uint64_t Sampler::fixed_batch() const {
  const std::int64_t calls = plan_.iterations.value_or(1);
  return std::min<std::uint64_t>(
      std::max(
          calls / max_fixed_samples + (calls % max_fixed_samples != 0 ? 1 : 0),
          std::min(static_cast<std::int64_t>(batch_calls_), calls / std::int64_t{min_samples})),
      plan_.max_batch_calls);
}

void Sampler::sample_until_precise() {
  const double start = now();
  const double deadline = start + seconds_left_;
  for (std::size_t next_check_samples = min_samples;;) {
    take_adaptive_batch();
    const double current_time = now();
    const double min_seconds = collected_.samples.size() < ample_samples
                                   ? min_seconds_with_few_samples
                                   : min_sampling_seconds;
    if (current_time >= start + min_seconds && collected_.samples.size() >= next_check_samples) {
      const double target =
          current_time < start + early_target_seconds ? early_target_precision : target_precision;
      if (sampling_error(primary_times_of(collected_.samples)).value_or(1) <= target)
        return stop(stopped::settled);
      next_check_samples = collected_.samples.size() * 9 / 8 + 1;
    }
    if (current_time >= deadline) return stop(stopped::time_limit);
  }
}

void Sampler::sample_alone() {
  if (!plan_.iterations) return sample_until_precise();
  while (!has_reached_count()) take_fixed_batch(fixed_batch());
  stop(stopped::count);
}

void Sampler::share_batch_with(Sampler& other) {
  const auto [shorter, longer] = std::minmax({batch_calls_, other.batch_calls_});
  if (longer <= 4 * shorter && plan_.max_batch_calls == other.plan_.max_batch_calls)
    batch_calls_ = other.batch_calls_ = longer;
}

std::optional<Sample> Sampler::take_turn(std::uint64_t fixed_batch, Priming priming) {
  if (has_reached_count()) return std::nullopt;
  if (plan_.iterations) return take_fixed_batch(fixed_batch);
  const bool is_hot_on_host = !plan_.on_device && plan_.max_batch_calls > 1;
  if (priming != Priming::none && is_hot_on_host && !plan_.warmup) {
    const std::uint64_t calls =
        std::max<std::uint64_t>(batch_calls_ / 4, 1) + (priming == Priming::one_call_more ? 1 : 0);
    priming_seconds_ += workload_.take(calls).seconds * double(calls);
  }
  return take_adaptive_batch();
}

SampleSet Sampler::finish() {
  collected_.sampling.throttled = static_cast<int>(throttled_.size());
  collected_.always_throttled =
      collected_.samples.size() < std::min(min_samples, throttled_.size());
  if (collected_.always_throttled)
    collected_.samples.insert(collected_.samples.end(), throttled_.begin(), throttled_.end());
  const std::vector<double> times = primary_times_of(collected_.samples);
  if (const auto error = sampling_error(times)) {
    const double drift = drift_allowance(times);
    collected_.sampling.precision = std::hypot(*error, drift);
    collected_.sampling.is_limited_by_drift = drift > *error;
  }
  return std::move(collected_);
}

}  // namespace hiwater
