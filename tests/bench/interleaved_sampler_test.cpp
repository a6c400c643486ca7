#include "bench/interleaved_sampler.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "bench/precision.hpp"
#include "judge/pairs.hpp"
#include "stats/summary.hpp"

namespace hiwater {
namespace {

/// It jumps between two speeds that are a half apart, about every 30 ms.
struct JumpyMachine {
  double seconds_for(double work) {
    if (clock >= next_jump) {
      is_slow = !is_slow;
      next_jump = clock + std::exponential_distribution(1 / 0.03)(dice);
    }
    const double seconds =
        work * (is_slow ? 1.5 : 1) * std::exp(0.02 * std::normal_distribution()(dice));
    clock += seconds;
    return seconds;
  }

  std::mt19937 dice;
  double clock = 0;
  double next_jump = 0;
  bool is_slow = dice() % 2 == 0;
};

struct WorkOn final : Workload {
  WorkOn(JumpyMachine& its_machine, double its_seconds)
      : machine(its_machine), seconds(its_seconds) {}

  Sample take(std::uint64_t calls) override {
    return {machine.seconds_for(seconds * double(calls)) / double(calls)};
  }
  double now() override { return machine.clock; }

  JumpyMachine& machine;
  double seconds;
};

Verdict in_turns(Workload& base, Workload& other, unsigned seed) {
  Sampler first(base, {});
  Sampler second(other, {});
  PairedRounds pairs(contrasts_of({"a", "b"}, {metric::time}), default_function_threshold);
  InterleavedSampler({&first, &second}, seed)
      .take_until_settled({[&](const std::vector<Result>& round) { pairs.add(round); },
                           [&] { return pairs.has_enough_rounds(); }});
  return pairs.comparison().verdicts.at(0);
}

Verdict in_turns(JumpyMachine& machine, double ratio) {
  WorkOn base(machine, 1e-5);
  WorkOn other(machine, 1e-5 * ratio);
  return in_turns(base, other, unsigned(machine.dice()));
}

TEST(InterleavedSampler, SeeTwoPercentOnAMachineThatJumpsByAHalf) {
  for (unsigned seed = 0; seed < 10; ++seed) {
    JumpyMachine machine{std::mt19937(seed)};
    const Verdict verdict = in_turns(machine, 1.02);
    EXPECT_EQ(verdict.outcome, Outcome::worse);
    EXPECT_NEAR(verdict.ratio.value(), 1.02, 0.01);
    EXPECT_LT(machine.clock, 0.5);
    EXPECT_EQ(in_turns(machine, 1).outcome, Outcome::same);
  }
}

/// Every `period`th call does 2,000 times the work.
struct Amortised final : Workload {
  Amortised(WorkOn its_work, std::uint64_t its_period, std::uint64_t its_calls)
      : work(std::move(its_work)), period(its_period), made(its_calls) {}

  Sample take(std::uint64_t calls) override {
    const std::uint64_t slow = (made + calls) / period - made / period;
    made += calls;
    const std::uint64_t units = calls + 2000 * slow;
    return {work.take(units).seconds * double(units) / double(calls)};
  }
  double now() override { return work.now(); }

  WorkOn work;
  std::uint64_t period;
  std::uint64_t made;
};

TEST(InterleavedSampler, DoNotCallRareSlowWorkBetterOnMachinesOfAnySpeed) {
  int misses = 0;
  for (unsigned seed = 0; seed < 200; ++seed) {
    JumpyMachine machine{std::mt19937(seed)};
    const double seconds = 1e-5 + 1e-7 * seed;
    WorkOn base(machine, 3 * seconds);
    Amortised other({machine, seconds}, 200, seed);
    misses += in_turns(base, other, seed).outcome != Outcome::unsure ? 1 : 0;
  }
  EXPECT_EQ(misses, 0);
}

/// Each batch has a fixed cost, so a side whose batches had shrunk would seem slower.
struct StallsOnce final : Workload {
  StallsOnce(JumpyMachine& its_machine, int its_stalled_batch)
      : machine(its_machine), stalled_batch(its_stalled_batch) {}

  Sample take(std::uint64_t calls) override {
    const double stall = batches++ == stalled_batch ? 0.005 : 0;
    return {machine.seconds_for(stall + 1e-6 + 5e-8 * double(calls)) / double(calls)};
  }
  double now() override { return machine.clock; }

  JumpyMachine& machine;
  int stalled_batch;
  int batches = 0;
};

TEST(InterleavedSampler, AreNotTiltedByAStallInOneWarmUp) {
  for (int batch = 1; batch < 8; ++batch) {
    JumpyMachine machine{std::mt19937(batch)};
    StallsOnce base(machine, -1);
    StallsOnce other(machine, batch);
    EXPECT_EQ(in_turns(base, other, batch).outcome, Outcome::same) << "batch " << batch;
  }
}

TEST(InterleavedSampler, EndAtTheTimeLimitIfTheRefereeIsNeverSure) {
  JumpyMachine machine;
  WorkOn work(machine, 1e-3);
  Sampler first(work, {.time_limit_seconds = 1});
  Sampler second(work, {.time_limit_seconds = 1});
  InterleavedSampler({&first, nullptr, &second}, 1)
      .take_until_settled({[](const std::vector<Result>&) {}, [] { return false; }});
  EXPECT_NEAR(machine.clock, 2, 0.02);  // The last round runs over.
  EXPECT_EQ(second.finish().sampling.stopped, "time limit");
}

TEST(Precision, ReachesTheOtherSpeedOfAMachineThatJumped) {
  std::vector<double> times(200, 1.0);
  std::fill(times.end() - 20, times.end(), 1.5);
  EXPECT_EQ(sampling_error(times), 0);
  EXPECT_NEAR(drift_allowance(times), 0.5, 0.001);
}

TEST(Precision, TakesNeitherScatterNorAnInterruptForDrift) {
  std::mt19937 dice(1);
  std::vector<double> allowances;
  for (int trial = 0; trial < 21; ++trial) {
    std::vector<double> times(600);
    for (double& time : times) time = std::normal_distribution(1.0, 0.1)(dice);
    times[100] = 50;
    allowances.push_back(drift_allowance(times));
  }
  EXPECT_EQ(stats::median(allowances), 0.02);
}

TEST(Precision, NarrowsOnlyWithRoundsThatLieFarApart) {
  const std::vector<double> medians{1, 1.1, 0.95, 1, 1, 1, 1, 1, 1};
  EXPECT_NEAR(precision_of_rounds(medians, 0.03, 0.2), 0.1, 1e-9);
  EXPECT_NEAR(precision_of_rounds(medians, 0.03, 60), 0.1 / 3, 1e-9);
}

}  // namespace
}  // namespace hiwater
