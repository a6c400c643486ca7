#include "stats/growth.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

namespace hiwater::stats {
namespace {

template <class Shape>
std::vector<TimedValue> over_a_minute(Shape shape, int count = 100) {
  std::vector<TimedValue> samples;
  for (int at = 1; at <= count; ++at)
    samples.push_back({60.0 * at / count, shape(60.0 * at / count)});
  return samples;
}

template <class Shape>
double rate_of(Shape shape) {
  return lasting_growth(over_a_minute(shape), 10).value_or(Growth{}).per_second;
}

TEST(LastingGrowth, FindsTheRateUnderSpikesAfterALateStartAndBeforeTheClearingUp) {
  EXPECT_NEAR(rate_of([](double t) { return 5 * t + 40 * std::fmod(t, 1.7); }), 5, 0.5);
  EXPECT_NEAR(rate_of([](double t) { return std::max(5 * (t - 40), 0.0); }), 5, 0.01);
  EXPECT_NEAR(rate_of([](double t) { return t < 57 ? 5 * t : 0; }), 5, 0.01);
  EXPECT_NEAR(rate_of([](double t) { return 25 * std::ceil(t / 5); }), 5, 0.5);
}

TEST(LastingGrowth, IsFoundOnALargeBaseWhereverTheClearingUpIsCaught) {
  for (int left = 0; left <= 3250; left += 10) {
    const auto samples = over_a_minute([&](double t) { return t < 60 ? 3000 + 5 * t : left; });
    EXPECT_DOUBLE_EQ(lasting_growth(samples, 10).value_or(Growth{}).to_seconds, 59.4) << left;
  }
  EXPECT_NEAR(rate_of([](double t) { return t < 56 ? 3000 + 5 * t : 3000; }), 5, 0.01);
  EXPECT_NEAR(rate_of([](double t) { return 3000 + 5 * t - 200 * std::max(t - 56, 0.0); }), 5, 1.5);
}

TEST(LastingGrowth, IsNoCacheOrEarlierPhaseOnALargeBase) {
  EXPECT_EQ(rate_of([](double t) { return t < 56 ? 3000 + 5 * std::min(t, 40.0) : 2900; }), 0);
  EXPECT_EQ(rate_of([](double t) { return t < 50 ? 3000 + 5 * t : 3000; }), 0);
}

TEST(LastingGrowth, IsNoCacheStepSawtoothOrEarlierPhase) {
  EXPECT_EQ(rate_of([](double t) { return 5 * std::min(t, 42.0); }), 0);
  EXPECT_EQ(rate_of([](double t) { return 300 * (1 - std::exp(-t / 10)); }), 0);
  EXPECT_EQ(rate_of([](double t) { return t < 50 ? 100.0 : 300.0; }), 0);
  EXPECT_EQ(rate_of([](double t) { return 20 * std::fmod(t, 15.1); }), 0);
  EXPECT_EQ(rate_of([](double t) { return t < 40 ? 5 * t : 0; }), 0);
  EXPECT_EQ(rate_of([](double) { return 0.0; }), 0);
}

TEST(TrendOfFloors, HasAnIntervalThatHoldsOnARandomWalk) {
  std::mt19937 dice(1);
  std::normal_distribution step(3.0, 10.0);
  int misses = 0;
  for (int trial = 0; trial < 1000; ++trial) {
    double level = 0;
    const auto floors = over_a_minute([&](double) { return level += step(dice); }, 20);
    const Interval interval = trend_of_floors(floors).value_or(Trend{}).per_second.interval(0.05);
    misses += interval.low > 1 || interval.high < 1;
  }
  EXPECT_NEAR(misses, 50, 25);
}

TEST(TrendOfFloors, TakesOneStepForNoTrend) {
  const auto trend =
      trend_of_floors(over_a_minute([](double t) { return t < 45 ? 0.0 : 1e9; }, 20));
  EXPECT_LT(trend.value_or(Trend{{1}}).per_second.interval(0.05).low, 0);
}

}  // namespace
}  // namespace hiwater::stats
