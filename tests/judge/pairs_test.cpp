#include "judge/pairs.hpp"

#include <gtest/gtest.h>

#include <random>

namespace hiwater {
namespace {

struct Weather {
  double noise;
  double drift;        // Over the whole trial.
  double spike_share;  // Of runs that are slow by up to a half.
};

/// Looks after every round, as `versus` does, and gives the outcome that it stops with.
Outcome trial(std::mt19937& dice, const Weather& weather, double ratio, int rounds) {
  std::normal_distribution<double> normal;
  std::uniform_real_distribution<double> uniform;
  PairedRounds pairs(contrasts_of({"a", "b"}, {metric::time}), default_threshold);
  for (int runs = 0; runs < 2 * rounds && !pairs.has_enough_rounds();) {
    std::vector<Result> round(2);
    const std::size_t first = dice() % 2;
    for (const std::size_t index : {first, 1 - first}) {
      double seconds =
          (1 + weather.noise * normal(dice)) * (1 + weather.drift * runs++ / (2 * rounds));
      if (uniform(dice) < weather.spike_share) seconds *= 1 + uniform(dice) / 2;
      round[index].metrics = {
          {metric::time, unit::seconds, index == 1 ? seconds * ratio : seconds}};
    }
    pairs.add(round);
  }
  return pairs.comparison().verdicts.at(0).outcome;
}

TEST(PairedRounds, IdenticalCommandsDifferInAtMostOneTrialOfAHundred) {
  std::mt19937 dice(1);
  for (const Weather weather :
       {Weather{0.08, 0, 0}, Weather{0.05, 0.1, 0}, Weather{0.01, 0.1, 0.2}}) {
    int alarms = 0;
    for (int i = 0; i < 400; ++i) {
      const Outcome outcome = trial(dice, weather, 1, 50);
      alarms += outcome == Outcome::worse || outcome == Outcome::better ? 1 : 0;
    }
    EXPECT_LE(alarms, 4);
  }
}

TEST(PairedRounds, CpuTimeDecidesWhereWallTimeIsUnsure) {
  const auto gate_with = [](double cpu_ratio) {
    std::mt19937 dice(3);
    std::uniform_real_distribution<double> waiting(0.5, 3);
    PairedRounds pairs(contrasts_of_commands({"a", "b"}, Pairing::in_turns), default_threshold);
    for (int at = 0; at < 12; ++at) {
      std::vector<Result> round;
      for (const double cpu : {1.0, cpu_ratio + at * 1e-4})
        round.push_back({.metrics = {new_metric(metric::time, cpu + waiting(dice)),
                                     new_metric(metric::cpu_time, cpu)}});
      pairs.add(round);
    }
    Comparison comparison = pairs.comparison();
    EXPECT_EQ(comparison.verdicts.at(0).outcome, Outcome::unsure);
    promote_cpu_time_regressions(comparison);
    return comparison.gate(false);
  };
  EXPECT_EQ(gate_with(1.19), Gate::failed);
  EXPECT_EQ(gate_with(1), Gate::passed);
}

TEST(PairedRounds, MemoryThatOnlySomeRunsTakeIsNoPass) {
  PairedRounds pairs(contrasts_of({"a", "b"}, {metric::host_peak}), default_threshold);
  for (int at = 1; at <= 30; ++at) {
    pairs.add({{.metrics = {new_metric(metric::host_peak, 100.0 * mib)}},
               {.metrics = {new_metric(metric::host_peak, (at % 10 == 0 ? 400.0 : 100.0) * mib)}}});
  }
  EXPECT_EQ(pairs.comparison().gate(false), Gate::unknown);
}

TEST(PairedRounds, IsUnsureOfAGainThatSlowRoundsUndo) {
  const auto verdict_with_mean = [](double mean) {
    PairedRounds pairs(contrasts_of({"a", "b"}, {metric::time}), default_threshold);
    for (int at = 1; at <= 200; ++at) {
      std::vector<Result> round(2);
      round[0].metrics = {{metric::time, unit::seconds, 1 + at * 1e-5}};
      round[1].metrics = {{metric::time, unit::seconds, at % 10 == 0 ? 10 * mean - 2.7 : 0.3}};
      pairs.add(round);
    }
    return pairs.comparison().verdicts.at(0);
  };
  EXPECT_EQ(verdict_with_mean(0.4).outcome, Outcome::better);
  for (const double mean : {0.95, 1.1, 2.0}) {
    EXPECT_EQ(verdict_with_mean(mean).outcome, Outcome::unsure) << mean;
    EXPECT_TRUE(verdict_with_mean(mean).is_final) << mean;
  }
}

TEST(PairedRounds, FindsFivePercentAmidSpikesAndShowsSameness) {
  std::mt19937 dice(1);
  int found = 0;
  int same = 0;
  for (int i = 0; i < 100; ++i) {
    found += trial(dice, {0.02, 0.1, 0.1}, 1.05, 60) == Outcome::worse ? 1 : 0;
    same += trial(dice, {0.005, 0.1, 0}, 1, 60) == Outcome::same ? 1 : 0;
  }
  EXPECT_GE(found, 90);
  EXPECT_GE(same, 95);
}

TEST(PairedRounds, SettlesADoublingInSixRounds) {
  std::mt19937 dice(1);
  EXPECT_EQ(trial(dice, {0.02, 0, 0}, 2, 6), Outcome::worse);
}

}  // namespace
}  // namespace hiwater
