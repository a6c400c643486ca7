#include "bench/sampling.hpp"

#include <algorithm>
#include <cmath>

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

/// Half of the median's 95% interval, as a share of the median.
std::optional<double> precision_of(const std::vector<Sample>& samples) {
  const std::vector<double> times = headline_of(samples);
  const auto interval = stats::median_interval(times, 0.95);
  if (!interval) return std::nullopt;
  return interval->high == interval->low
             ? 0
             : (interval->high - interval->low) / 2 / stats::median(times);
}

class Sampler {
 public:
  Sampler(Workload& workload, const SamplingPlan& plan)
      : workload_(workload), plan_(plan), deadline_(workload.now() + plan.time_limit_seconds) {}

  Series run() {
    if (plan_.warmup) {
      for (std::int64_t call = 0; call < *plan_.warmup; ++call) take_and_fit_batch(1);
    } else {
      plan_.on_device ? warm_up_device() : warm_up_host();
    }
    plan_.iterations ? sample_fixed_count(*plan_.iterations) : sample_until_known();

    series_.how.throttled = static_cast<int>(throttled_.size());
    series_.always_throttled = series_.samples.size() < std::min(least_samples, throttled_.size());
    if (series_.always_throttled) {
      series_.samples.insert(series_.samples.end(), throttled_.begin(), throttled_.end());
    }
    series_.how.precision = precision_of(series_.samples);
    return std::move(series_);
  }

 private:
  /// Growth is tenfold at most, since a short batch is timed badly.
  Sample take_and_fit_batch(std::uint64_t calls) {
    const Sample sample = workload_.take(calls);
    const double wanted = plan_.on_device ? device_sample_seconds : host_sample_seconds;
    const double fitting =
        std::min(std::ceil(wanted / std::max(sample.seconds, 1e-12)), 10.0 * double(calls));
    batch_ = std::clamp<std::uint64_t>(static_cast<std::uint64_t>(fitting), 1, plan_.largest_batch);
    return sample;
  }

  double warmup_deadline() const { return deadline_ - plan_.time_limit_seconds / 2; }

  void warm_up_host() {
    take_and_fit_batch(1);  // The first call may load or compile, so the clock starts after it.
    const double until = std::min(workload_.now() + host_warmup_seconds, warmup_deadline());
    for (std::uint64_t before = 0;
         workload_.now() < until || (batch_ > 2 * before && batch_ > 1);) {
      take_and_fit_batch(before = batch_);
    }
  }

  void warm_up_device() {
    take_and_fit_batch(1);
    deadline_ = workload_.now() + plan_.time_limit_seconds;
    double previous = 0;
    for (int windows = 1; workload_.now() < warmup_deadline(); ++windows) {
      const double until = std::min(workload_.now() + device_window_seconds, warmup_deadline());
      std::vector<Sample> window{take_and_fit_batch(batch_)};
      while (workload_.now() < until) window.push_back(take_and_fit_batch(batch_));
      const double level = stats::median(headline_of(window));
      if (windows >= least_device_windows && level >= previous * (1 - level_within)) return;
      series_.never_levelled_off = windows > 1 && level < previous * (1 - level_within) &&
                                   workload_.now() >= warmup_deadline();
      previous = level;
    }
  }

  void take_sample(std::uint64_t calls) {
    const Sample sample = workload_.take(calls);
    (sample.throttled ? throttled_ : series_.samples).push_back(sample);
    series_.how.iterations += static_cast<std::int64_t>(calls);
  }

  void sample_fixed_count(std::int64_t calls) {
    series_.how.stopped = stopped::count;
    const auto batch = std::min<std::uint64_t>(
        std::max<std::int64_t>(
            calls / most_fixed_samples + (calls % most_fixed_samples != 0 ? 1 : 0),
            std::min<std::int64_t>(static_cast<std::int64_t>(batch_),
                                   calls / std::int64_t{least_samples})),
        plan_.largest_batch);
    while (series_.how.iterations < calls)
      take_sample(std::min<std::uint64_t>(batch, calls - series_.how.iterations));
  }

  void sample_until_known() {
    const double began = workload_.now();
    std::size_t next_look = least_samples;
    for (std::size_t taken = 1;; ++taken) {
      take_sample(batch_);
      const double now = workload_.now();
      const double least_seconds =
          series_.samples.size() < ample_samples ? ample_seconds : least_sampling_seconds;
      if (now >= began + least_seconds && series_.samples.size() >= next_look) {
        series_.how.stopped = stopped::settled;
        const double wanted = now < began + quick_seconds ? quick_precision : wanted_precision;
        if (precision_of(series_.samples).value_or(1) <= wanted) return;
        next_look = series_.samples.size() * 9 / 8 + 1;
      }
      series_.how.stopped = stopped::time_limit;
      if (now >= deadline_) return;
      if (taken % samples_before_longer_batches == 0)
        batch_ = std::min(2 * batch_, plan_.largest_batch);
    }
  }

  Workload& workload_;
  const SamplingPlan& plan_;
  double deadline_;
  std::uint64_t batch_ = 1;
  Series series_;
  std::vector<Sample> throttled_;
};

}  // namespace

std::vector<Sample> samples_where_held(const std::vector<Sample>& samples, bool held) {
  std::vector<Sample> chosen;
  std::copy_if(samples.begin(), samples.end(), std::back_inserter(chosen),
               [&](const Sample& sample) { return sample.held == held; });
  return chosen.empty() ? samples : chosen;
}

Series collect_samples(Workload& workload, const SamplingPlan& plan) {
  return Sampler(workload, plan).run();
}

}  // namespace hiwater
