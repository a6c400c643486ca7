#include "judge/bisection.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <iostream>
#include <random>

#include "judge/pairs.hpp"

namespace hiwater {
namespace {

constexpr std::size_t last_commit = 128;
constexpr std::size_t most_runs = 200;  // Stands for the time limit.

/// Its level and its noise are drawn at random, and the search is told neither.
class MadeUpHistory {
 public:
  explicit MadeUpHistory(unsigned seed)
      : dice_(seed), level_(std::exp(between(-7, 5))), noise_(between(0.02, 0.1)) {}

  std::size_t add_step(double deviations) {
    std::size_t commit = 0;
    while (commit == 0 || steps_.contains(commit)) commit = 1 + dice_() % last_commit;
    steps_[commit] = deviations;
    return commit;
  }

  double run(std::size_t commit) {
    built.insert(commit);
    ++runs;
    double deviations = std::normal_distribution<double>()(dice_);
    for (const auto& [at, size] : steps_) deviations += commit >= at ? size : 0;
    if (between(0, 1) < spike_share) deviations += between(0, 10);
    return level_ * std::exp(noise_ * deviations);
  }

  double spike_share = 0;
  std::set<std::size_t> broken;
  std::set<std::size_t> built;
  std::size_t runs = 0;

 private:
  double between(double low, double high) {
    return std::uniform_real_distribution<double>(low, high)(dice_);
  }

  std::mt19937 dice_;
  double level_;
  double noise_;
  std::map<std::size_t, double> steps_;
};

Verdict verdict_between(MadeUpHistory& history, std::size_t base, std::size_t candidate) {
  PairedRounds pairs(contrasts_of({"a", "b"}, {metric::time}), default_threshold);
  while (pairs.rounds() < most_runs && !pairs.has_enough_rounds()) {
    std::vector<Result> round(2);
    round[0].metrics = {{metric::time, unit::seconds, history.run(base)}};
    round[1].metrics = {{metric::time, unit::seconds, history.run(candidate)}};
    pairs.add(round);
  }
  return pairs.comparison().verdicts.at(0);
}

/// As `bisect` goes about it: the ends, the search, and each step against the commit before it.
std::vector<Bisection::Gap> steps_found_in(MadeUpHistory& history) {
  const Verdict ends = verdict_between(history, 0, last_commit);
  if (ends.outcome != Outcome::worse) return {};
  std::vector<double> shifts;
  shifts.reserve(ends.pairs.size());
  for (const auto& [base, value] : ends.pairs) shifts.push_back(std::log(value / base));
  Bisection bisection(last_commit, shifts);
  std::map<std::size_t, std::size_t> runs;
  while (const auto commit = bisection.next()) {
    if (history.broken.contains(*commit)) {
      bisection.mark_untestable(*commit);
      continue;
    }
    const double reference = history.run(0);
    bisection.add(*commit, std::log(history.run(*commit) / reference));
    if (++runs[*commit] == most_runs) bisection.stop_measuring(*commit);
  }
  std::vector<Bisection::Gap> steps = bisection.steps();
  std::erase_if(steps, [&](const Bisection::Gap& step) {
    return verdict_between(history, step.last_before, step.first_after).outcome != Outcome::worse;
  });
  return steps;
}

std::set<std::size_t> commits_blamed_in(MadeUpHistory& history) {
  std::set<std::size_t> commits;
  for (const Bisection::Gap& step : steps_found_in(history)) {
    if (after_confirmation(step).probability >= bisection_confidence &&
        step.last_before + 1 == step.first_after)
      commits.insert(step.first_after);
  }
  return commits;
}

/// `asv find` measures a commit once, and goes on in the half that rises more.
std::size_t commit_blamed_by_asv(MadeUpHistory& history) {
  std::map<std::size_t, double> known{{0, history.run(0)}, {last_commit, history.run(last_commit)}};
  std::size_t low = 0;
  std::size_t high = last_commit;
  while (high - low > 1) {
    const std::size_t middle = (low + high) / 2;
    known[middle] = history.run(middle);
    (known[high] / known[middle] >= known[middle] / known[low] ? low : high) = middle;
  }
  return high;
}

TEST(Bisection, PinsAStepOfTwoDeviationsWithFewBuilds) {
  int pinned = 0;
  int pinned_by_asv = 0;
  std::size_t most_builds = 0;
  std::size_t runs = 0;
  for (unsigned seed = 0; seed < 100; ++seed) {
    MadeUpHistory history(seed);
    const std::size_t culprit = history.add_step(2);
    pinned += commits_blamed_in(history) == std::set{culprit} ? 1 : 0;
    most_builds = std::max(most_builds, history.built.size());
    runs += history.runs;
    pinned_by_asv += commit_blamed_by_asv(history) == culprit ? 1 : 0;
  }
  std::cout << "pinned " << pinned << ", by asv " << pinned_by_asv << "; at most " << most_builds
            << " builds, and " << runs / 100 << " runs on average\n";
  EXPECT_GE(pinned, 95);
  EXPECT_LE(most_builds, 15U);
  EXPECT_LT(pinned_by_asv, 40);
}

TEST(Bisection, BlamesNoCommitWhereThereIsNoStep) {
  int blamed = 0;
  for (unsigned seed = 0; seed < 100; ++seed) {
    MadeUpHistory history(seed);
    blamed += steps_found_in(history).empty() ? 0 : 1;
  }
  std::cout << "blamed " << blamed << "\n";
  EXPECT_LE(blamed, 1);
}

TEST(Bisection, SpikesBlameNoOtherCommit) {
  int right = 0;
  for (unsigned seed = 0; seed < 100; ++seed) {
    MadeUpHistory history(seed);
    history.spike_share = 0.1;
    const std::set culprit{history.add_step(2)};
    const auto blamed = commits_blamed_in(history);
    right += blamed == culprit ? 1 : 0;
    EXPECT_TRUE(blamed.empty() || blamed == culprit) << seed;
  }
  EXPECT_GE(right, 90);
}

TEST(Bisection, PinsBothOfTwoSteps) {
  int both = 0;
  for (unsigned seed = 0; seed < 100; ++seed) {
    MadeUpHistory history(seed);
    const std::set culprits{history.add_step(3), history.add_step(4)};
    both += commits_blamed_in(history) == culprits ? 1 : 0;
  }
  EXPECT_GE(both, 90);
}

TEST(Bisection, BrokenCommitsBesideTheStepLeaveARange) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    MadeUpHistory history(seed);
    const std::size_t culprit = history.add_step(5);
    if (culprit < 3 || culprit == last_commit) continue;
    history.broken = {culprit - 1, culprit};
    const auto steps = steps_found_in(history);
    ASSERT_EQ(steps.size(), 1U);
    EXPECT_EQ(steps[0].last_before, culprit - 2);
    EXPECT_EQ(steps[0].first_after, culprit + 1);
  }
}

TEST(Bisection, ADeathIsEvidence) {
  Bisection bisection(last_commit, {1});
  bisection.mark_out_of_resources(last_commit);
  while (const auto commit = bisection.next()) {
    if (*commit >= 37) {
      bisection.mark_out_of_resources(*commit);
    } else {
      bisection.add(*commit, 0);
    }
  }
  EXPECT_EQ(bisection.steps().at(0).last_before, 36U);
  EXPECT_EQ(bisection.steps().at(0).first_after, 37U);
}

}  // namespace
}  // namespace hiwater
