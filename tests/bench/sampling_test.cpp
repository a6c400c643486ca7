#include "bench/sampling.hpp"

#include <gtest/gtest.h>

#include <functional>
#include <random>

#include "stats/summary.hpp"

namespace hiwater {
namespace {

/// A body whose time is a function of a clock that only the body moves.
struct Scripted final : Workload {
  explicit Scripted(std::function<Sample(double now)> sample_at) : script(std::move(sample_at)) {}

  Sample take(std::uint64_t count) override {
    const Sample sample = script(clock);
    clock += sample.seconds * static_cast<double>(count);
    calls += count;
    return sample;
  }
  double now() override { return clock; }

  std::function<Sample(double)> script;
  double clock = 0;
  std::uint64_t calls = 0;
};

SampleSet collect_samples(Workload& workload, const SamplingPlan& plan) {
  Sampler sampler(workload, plan);
  sampler.sample_alone();
  return sampler.finish();
}

Scripted noisy(double seconds, double noise) {
  return Scripted([=, random = std::mt19937(1)](double) mutable {
    return Sample{seconds * std::exp(noise * std::normal_distribution()(random))};
  });
}

double median_of(const SampleSet& series) {
  std::vector<double> times;
  times.reserve(series.samples.size());
  for (const Sample& sample : series.samples) times.push_back(sample.seconds);
  return stats::median(times);
}

TEST(StoppingRule, StopsEarlyOnSteadyNoise) {
  Scripted body = noisy(1e-3, 0.05);
  const SampleSet series = collect_samples(body, {.time_limit_seconds = 15});
  EXPECT_EQ(series.sampling.stopped, "settled");
  EXPECT_LT(body.clock, 0.3);
  EXPECT_NEAR(median_of(series), 1e-3, 0.025e-3);
}

TEST(StoppingRule, SaysWhenItRanOutOfTime) {
  Scripted body = noisy(10e-3, 0.5);
  const SampleSet series = collect_samples(body, {.time_limit_seconds = 1});
  EXPECT_EQ(series.sampling.stopped, "time limit");
  EXPECT_NEAR(body.clock, 1, 0.05);
  EXPECT_GT(series.sampling.precision, 0.025);
}

TEST(StoppingRule, SaysWhenDriftIsWhatLimitsTheInterval) {
  Scripted body([](double now) { return Sample{now < 0.018 ? 1e-4 : 1.3e-4}; });
  const Sampling sampling = collect_samples(body, {}).sampling;
  EXPECT_TRUE(sampling.is_limited_by_drift);
  EXPECT_NEAR(sampling.precision.value(), 0.3, 0.01);
  Scripted scattered = noisy(10e-3, 0.5);
  EXPECT_FALSE(collect_samples(scattered, {}).sampling.is_limited_by_drift);
}

TEST(StoppingRule, BatchesAShortBodyAndIsDoneInAFewHundredths) {
  Scripted body = noisy(1e-9, 0.01);
  const SampleSet series = collect_samples(body, {});
  EXPECT_LT(series.samples.size(), 1000);
  EXPECT_LT(body.clock, 0.05);
}

TEST(StoppingRule, GivesAFigureForABodyLongerThanTheLimit) {
  Scripted body = noisy(60, 0);
  const SampleSet series = collect_samples(body, {});
  EXPECT_EQ(body.calls, 2);
  EXPECT_EQ(median_of(series), 60);
  EXPECT_FALSE(series.sampling.precision);
}

TEST(StoppingRule, KeepsFixedCountsExactly) {
  for (const std::int64_t count : {1, 7, 12'345, 10'000'001}) {
    Scripted body = noisy(1e-8, 0.01);
    const SampleSet series = collect_samples(body, {.iterations = count, .warmup = 3});
    EXPECT_EQ(body.calls, count + 3);
    EXPECT_EQ(series.sampling.stopped, "count");
  }
}

TEST(WarmUp, WaitsOutADeviceThatStartsSlow) {
  Scripted body([](double now) { return Sample{now < 0.15 ? 1.28e-3 : 1e-3}; });
  const SampleSet series = collect_samples(body, {.on_device = true});
  for (const Sample& sample : series.samples) EXPECT_EQ(sample.seconds, 1e-3);
  EXPECT_FALSE(series.never_levelled_off);
  EXPECT_LT(body.clock, 0.5);
}

TEST(WarmUp, FollowsALongRampAndSaysIfItNeverEnds) {
  Scripted ramp([](double now) { return Sample{1e-3 * std::max(1.0, 1.6 - now)}; });
  EXPECT_EQ(median_of(collect_samples(ramp, {.on_device = true})), 1e-3);
  Scripted endless([](double now) { return Sample{1e-3 * std::exp(-now)}; });
  EXPECT_TRUE(collect_samples(endless, {.on_device = true}).never_levelled_off);
}

TEST(Throttling, SetsSamplesAsideAndCountsThem) {
  Scripted body([turn = 0](double) mutable {
    const bool throttled = ++turn % 3 != 0;
    return Sample{.seconds = throttled ? 2e-3 : 1e-3, .throttled = throttled};
  });
  const SampleSet series = collect_samples(body, {.on_device = true});
  EXPECT_EQ(median_of(series), 1e-3);
  EXPECT_GE(series.sampling.throttled, 18);
  EXPECT_FALSE(series.always_throttled);
}

TEST(Throttling, ThatNeverEndsStillGivesAFigureInTime) {
  Scripted body([](double) { return Sample{.seconds = 2e-3, .throttled = true}; });
  const SampleSet series = collect_samples(body, {.time_limit_seconds = 1, .on_device = true});
  EXPECT_TRUE(series.always_throttled);
  EXPECT_EQ(median_of(series), 2e-3);
  EXPECT_LT(body.clock, 1.01);
}

}  // namespace
}  // namespace hiwater
