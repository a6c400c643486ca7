#include "bench/sampling.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "bench/precision.hpp"
#include "stats/summary.hpp"

namespace hiwater {
namespace {

// A sample is long enough for the clock not to matter, and short enough that most see no interrupt.
constexpr double host_sample_seconds = 100e-6;
constexpr double device_sample_seconds = 1e-3;

constexpr double host_warmup_seconds = 0.002;
// A device takes its time to raise its clocks, and stays level at the low rate meanwhile.
constexpr double device_window_seconds = 0.1;
constexpr int least_device_windows = 3;
constexpr double level_within = 0.02;

// Where 1% does not come at once, the machine drifts by more than that, and waiting buys nothing.
constexpr double quick_precision = 0.01;
constexpr double quick_seconds = 0.04;
constexpr double wanted_precision = 0.025;
constexpr double least_sampling_seconds = 0.02;
constexpr std::size_t least_samples = 10;
// The median of a few long samples is at the mercy of one busy moment, so those go on for longer.
constexpr std::size_t ample_samples = 100;
constexpr double ample_seconds = 0.09;
constexpr std::size_t samples_before_longer_batches = 256;
constexpr std::int64_t most_fixed_samples = 100'000;

std::vector<double> headline_of(const std::vector<Sample>& samples) {
  std::vector<double> times;
  times.reserve(samples.size());
  const bool has_device_times = !samples.empty() && samples.front().gpu_seconds;
  for (const Sample& sample : samples_where_held(samples, has_device_times))
    times.push_back(sample.gpu_seconds.value_or(sample.seconds));
  return times;
}

}  // namespace

std::vector<Sample> samples_where_held(const std::vector<Sample>& samples, bool held) {
  std::vector<Sample> chosen;
  std::copy_if(samples.begin(), samples.end(), std::back_inserter(chosen),
               [&](const Sample& sample) { return sample.held == held; });
  return chosen.empty() ? samples : chosen;
}

Sampler::Sampler(Workload& workload, const SamplingPlan& plan)
    : workload_(workload), plan_(plan), deadline_(workload.now() + plan.time_limit_seconds) {
  if (plan_.warmup) {
    for (std::int64_t call = 0; call < *plan_.warmup; ++call) take_and_fit_batch(1);
  } else if (plan_.on_device) {
    warm_up_device();
  } else {
    warm_up_host();
  }
  seconds_left_ = deadline_ - now();
}

/// Growth is tenfold at most, since a short batch is timed badly.
Sample Sampler::take_and_fit_batch(std::uint64_t calls) {
  const Sample sample = workload_.take(calls);
  if (std::exchange(has_been_called_, true))
    quickest_in_warmup_ = std::min(sample.seconds, quickest_in_warmup_.value_or(sample.seconds));
  const double wanted = plan_.on_device ? device_sample_seconds : host_sample_seconds;
  // By the quickest, since one stall would otherwise shrink the batches for good.
  const double each = std::max(quickest_in_warmup_.value_or(sample.seconds), 1e-12);
  const double fitting = std::min(std::ceil(wanted / each), 10.0 * double(calls));
  batch_ = std::clamp<std::uint64_t>(static_cast<std::uint64_t>(fitting), 1, plan_.largest_batch);
  return sample;
}

void Sampler::warm_up_host() {
  const auto grow_the_batch = [this] {
    const double until = std::min(now() + host_warmup_seconds, warmup_deadline());
    for (std::uint64_t before = 0; now() < until || (batch_ > 2 * before && batch_ > 1);)
      take_and_fit_batch(before = batch_);
  };
  const Sample first = take_and_fit_batch(1);  // It may load or compile, so it is not counted.
  grow_the_batch();
  // If no later call was nearly as quick as the first, one stall may have filled the warm-up.
  if (quickest_in_warmup_ > 2 * first.seconds) grow_the_batch();
}

void Sampler::warm_up_device() {
  take_and_fit_batch(1);
  deadline_ = now() + plan_.time_limit_seconds;
  double previous = 0;
  for (int windows = 1; now() < warmup_deadline(); ++windows) {
    const double until = std::min(now() + device_window_seconds, warmup_deadline());
    std::vector<Sample> window{take_and_fit_batch(batch_)};
    while (now() < until) window.push_back(take_and_fit_batch(batch_));
    const double level = stats::median(headline_of(window));
    if (windows >= least_device_windows && level >= previous * (1 - level_within)) return;
    series_.never_levelled_off =
        windows > 1 && level < previous * (1 - level_within) && now() >= warmup_deadline();
    previous = level;
  }
}

Sample Sampler::take_sample(std::uint64_t calls) {
  const Sample sample = workload_.take(calls);
  (sample.throttled ? throttled_ : series_.samples).push_back(sample);
  series_.how.iterations += static_cast<std::int64_t>(calls);
  return sample;
}

Sample Sampler::take_counted(std::uint64_t batch) {
  return take_sample(std::min<std::uint64_t>(batch, *plan_.iterations - series_.how.iterations));
}

Sample Sampler::take_fitted() {
  const Sample sample = take_sample(batch_);
  if ((series_.samples.size() + throttled_.size()) % samples_before_longer_batches == 0)
    batch_ = std::min(2 * batch_, plan_.largest_batch);
  return sample;
}

std::uint64_t Sampler::fixed_batch() const {
  const std::int64_t calls = plan_.iterations.value_or(1);
  return std::min<std::uint64_t>(
      std::max(calls / most_fixed_samples + (calls % most_fixed_samples != 0 ? 1 : 0),
               std::min(static_cast<std::int64_t>(batch_), calls / std::int64_t{least_samples})),
      plan_.largest_batch);
}

void Sampler::sample_until_known() {
  const double began = now();
  const double deadline = began + seconds_left_;
  for (std::size_t next_look = least_samples;;) {
    take_fitted();
    const double moment = now();
    const double least_seconds =
        series_.samples.size() < ample_samples ? ample_seconds : least_sampling_seconds;
    if (moment >= began + least_seconds && series_.samples.size() >= next_look) {
      const double wanted = moment < began + quick_seconds ? quick_precision : wanted_precision;
      if (sampling_error(headline_of(series_.samples)).value_or(1) <= wanted)
        return stop(stopped::settled);
      next_look = series_.samples.size() * 9 / 8 + 1;
    }
    if (moment >= deadline) return stop(stopped::time_limit);
  }
}

void Sampler::sample_alone() {
  if (!plan_.iterations) return sample_until_known();
  while (!has_reached_count()) take_counted(fixed_batch());
  stop(stopped::count);
}

void Sampler::share_batch_with(Sampler& other) {
  const auto [shorter, longer] = std::minmax({batch_, other.batch_});
  if (longer <= 4 * shorter && plan_.largest_batch == other.plan_.largest_batch)
    batch_ = other.batch_ = longer;
}

std::optional<Sample> Sampler::take_turn(std::uint64_t fixed_batch, Priming priming) {
  if (has_reached_count()) return std::nullopt;
  if (plan_.iterations) return take_counted(fixed_batch);
  const bool is_hot_on_host = !plan_.on_device && plan_.largest_batch > 1;
  if (priming != Priming::none && is_hot_on_host && !plan_.warmup) {
    const std::uint64_t calls =
        std::max<std::uint64_t>(batch_ / 4, 1) + (priming == Priming::one_call_more ? 1 : 0);
    untimed_seconds_ += workload_.take(calls).seconds * double(calls);
  }
  return take_fitted();
}

Series Sampler::finish() {
  series_.how.throttled = static_cast<int>(throttled_.size());
  series_.always_throttled = series_.samples.size() < std::min(least_samples, throttled_.size());
  if (series_.always_throttled)
    series_.samples.insert(series_.samples.end(), throttled_.begin(), throttled_.end());
  const std::vector<double> times = headline_of(series_.samples);
  if (const auto error = sampling_error(times)) {
    const double drift = drift_allowance(times);
    series_.how.precision = std::hypot(*error, drift);
    series_.how.is_limited_by_drift = drift > *error;
  }
  return std::move(series_);
}

}  // namespace hiwater
