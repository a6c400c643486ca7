#include "stats/growth.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

namespace hiwater::stats {
namespace {

using enum Growth::Verdict;

/// The shape gives the level at each progress from 0 to 60.
template <class Shape>
Growth growth_of(Shape shape, double noise_bytes = 0) {
  std::vector<Point> levels;
  for (int at = 0; at <= 60; ++at) levels.push_back({double(at), shape(double(at))});
  return detect_growth(levels, {.bytes = 10, .noise_bytes = noise_bytes, .step_length = 3});
}

template <class Shape>
double rate_of(Shape shape) {
  const Growth growth = growth_of(shape);
  return growth.is_growing() ? growth.slope : 0;
}

TEST(DetectGrowth, FindsTheRateUnderTemporaries) {
  EXPECT_NEAR(rate_of([](double t) { return 5 * t + 40 * std::fmod(t, 1.7); }), 5, 0.5);
  EXPECT_NEAR(rate_of([](double t) { return t + 100 * std::fmod(t, 6); }), 1, 0.2);
}

TEST(DetectGrowth, FindsTheRateAfterALateStart) {
  EXPECT_NEAR(rate_of([](double t) { return std::max(5 * (t - 40), 0.0); }), 5, 0.01);
}

TEST(DetectGrowth, FindsAStepInEachEpoch) {
  EXPECT_NEAR(rate_of([](double t) { return 25 * std::ceil(t / 5); }), 5, 0.5);
  EXPECT_NEAR(rate_of([](double t) { return 60 * std::ceil(t / 12); }), 5, 1);
}

TEST(DetectGrowth, FindsGrowthAcrossAPlateauOrALargeStep) {
  EXPECT_GT(rate_of([](double t) { return 5 * (std::min(t, 25.0) + std::max(t - 40, 0.0)); }), 0);
  EXPECT_GT(rate_of([](double t) { return t + (t > 20 ? 1000 : 0); }), 0);
}

TEST(DetectGrowth, FindsGrowthAfterALargerTemporary) {
  EXPECT_NEAR(rate_of([](double t) { return t + (t > 1 && t < 5 ? 1000 : 0); }), 1, 0.01);
}

TEST(DetectGrowth, FindsGrowthWhereverItsReleaseIsCaught) {
  for (int left = 0; left <= 3300; left += 10)
    EXPECT_NEAR(rate_of([&](double t) { return t < 60 ? 3000 + 5 * t : left; }), 5, 0.1) << left;
  EXPECT_NEAR(rate_of([](double t) { return t < 57 ? 5 * t : 0; }), 5, 0.01);
}

TEST(DetectGrowth, ACacheThatFillsIsFlat) {
  EXPECT_EQ(growth_of([](double t) { return 5 * std::min(t, 45.0); }).verdict, flat);
  EXPECT_EQ(growth_of([](double t) { return 300 * (1 - std::exp(-t / 10)); }).verdict, flat);
}

TEST(DetectGrowth, GrowthThatSlowsIsFlatOnlyIfItHasABound) {
  EXPECT_EQ(growth_of([](double t) { return 550 * (1 - std::exp(-t / 10)); }).verdict, flat);
  EXPECT_EQ(growth_of([](double t) { return 600 * (1 - std::exp(-t / 7)) + t / 2; }).verdict,
            growing);
  EXPECT_EQ(growth_of([](double t) { return 30 * std::log(1 + t); }).verdict, growing);
}

TEST(DetectGrowth, AClimbWithTwoPausesIsNotThreeSteps) {
  const auto shape = [](double t) {
    return 5 * (15 * std::floor(t / 20) + std::min(std::fmod(t, 20), 15.0));
  };
  EXPECT_EQ(growth_of(shape).verdict, growing);
}

TEST(DetectGrowth, OneStepIsFlat) {
  for (int step = 1; step <= 60; ++step)
    EXPECT_EQ(growth_of([&](double t) { return t < step ? 100.0 : 300.0; }).verdict, flat) << step;
}

TEST(DetectGrowth, ABufferThatIsFlushedIsFlat) {
  for (int period = 2; period < 40; ++period)
    EXPECT_EQ(growth_of([&](double t) { return 20 * std::fmod(t, period + 0.1); }).verdict, flat)
        << period;
}

TEST(DetectGrowth, AnEarlierStageIsFlat) {
  EXPECT_EQ(growth_of([](double t) { return t < 40 ? 5 * t : 0; }).verdict, flat);
}

TEST(DetectGrowth, SamplingNoiseIsNeverGrowth) {
  std::mt19937 dice(1);
  std::normal_distribution noise(0.0, 20.0);
  for (int trial = 0; trial < 200; ++trial) {
    double error = 0;
    const auto shape = [&](double) { return 1000 + (error = 0.8 * error + 0.6 * noise(dice)); };
    EXPECT_FALSE(growth_of(shape, 20).is_growing()) << trial;
  }
}

TEST(DetectGrowth, CannotTellOfGrowthThatEndsJustBeforeTheEnd) {
  const Growth growth = growth_of([](double t) { return 5 * std::min(t, 51.0); });
  EXPECT_EQ(growth.verdict, unknown);
  EXPECT_STREQ(growth.doubt, "stopped shortly before the end");
}

TEST(DetectGrowth, CannotTellOfThreeRegularSteps) {
  EXPECT_EQ(growth_of([](double t) { return 100 * std::ceil(t / 20); }).verdict, unknown);
}

TEST(DetectGrowth, OneReleaseDoesNotExcuseALargerRise) {
  EXPECT_EQ(growth_of([](double t) { return 5 * (t < 25 ? t : t - 25); }).verdict, growing);
}

TEST(DetectGrowth, CannotTellOfGrowthThatBeginsJustBeforeTheEnd) {
  const Growth growth = growth_of([](double t) { return 20 * std::max(t - 50, 0.0); });
  EXPECT_EQ(growth.verdict, unknown);
  EXPECT_STREQ(growth.doubt, "only in the last quarter of the run");
}

TEST(TheilSenSlope, IgnoresOutliers) {
  std::vector<Point> points(20);
  for (int x = 0; x < 20; ++x) points[x] = {double(x), x % 7 == 3 ? 1e9 : 3.0 * x};
  EXPECT_EQ(theil_sen_slope(points).value, 3);
}

TEST(TheilSenSlope, HasAnIntervalThatHolds) {
  std::mt19937 dice(1);
  std::normal_distribution noise(0.0, 10.0);
  int misses = 0;
  for (int trial = 0; trial < 1000; ++trial) {
    std::vector<Point> points(20);
    for (int x = 0; x < 20; ++x) points[x] = {double(x), x + noise(dice)};
    const Interval interval = theil_sen_slope(points).interval;
    misses += interval.low > 1 || interval.high < 1;
  }
  EXPECT_NEAR(misses, 50, 25);
}

}  // namespace
}  // namespace hiwater::stats
