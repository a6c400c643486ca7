#include "judge/causes/causes.hpp"

#include <gtest/gtest.h>

#include <random>

namespace hiwater {
namespace {

constexpr double sample_seconds = 0.004;

/// Line n of work.py takes the nth of these, and is sampled at random.
Result sampled_run(std::mt19937& dice, const std::vector<double>& seconds) {
  Result run;
  Profile& cpu = run.why.find_or_add(profile::cpu, unit::seconds);
  const double speed = std::normal_distribution<double>(1, 0.1)(dice);
  int line = 0;
  for (const double own : seconds) {
    const int samples = std::poisson_distribution<int>(speed * own / sample_seconds)(dice);
    cpu.add("", {{"work", "work.py", ++line}}, samples * sample_seconds);
  }
  return run;
}

std::vector<int> lines_blamed(unsigned seed, const std::vector<double>& after, const Rise& rise,
                              int rounds) {
  std::mt19937 dice(seed);
  ProfiledRuns runs{.sample_seconds = sample_seconds};
  for (int round = 0; round < rounds; ++round) {
    runs.sides[0].push_back(sampled_run(dice, std::vector(after.size(), 0.05)));
    runs.sides[1].push_back(sampled_run(dice, after));
  }
  std::vector<int> lines;
  const Explanation explanation = explain_rise(rise, runs, {}).value_or(Explanation());
  lines.reserve(explanation.causes.size());
  for (const LineChange& cause : explanation.causes) lines.push_back(cause.stack.front().line);
  return lines;
}

TEST(Causes, SamplingNoiseIsNoCause) {
  for (const int rounds : {1, 3, 12}) {
    int blamed = 0;
    for (unsigned seed = 0; seed < 200; ++seed) {
      const Rise false_alarm{profile::cpu, 1, 1.02, 0.01};
      blamed += lines_blamed(seed, std::vector(20, 0.05), false_alarm, rounds).empty() ? 0 : 1;
    }
    EXPECT_LE(blamed, 4) << rounds;
  }
}

TEST(Causes, FivePercentOnOneOfTwentyLinesIsFound) {
  std::vector after(20, 0.05);
  after[6] = 0.1;
  int found = 0;
  for (unsigned seed = 0; seed < 50; ++seed)
    found +=
        lines_blamed(seed, after, {profile::cpu, 1, 1.05, 0.005}, 12) == std::vector{7} ? 1 : 0;
  EXPECT_GE(found, 47);
}

TEST(Causes, WhatASampleMissedIsNotTakenForFreedMemory) {
  ProfiledRuns runs;
  for (const std::size_t side : {0, 1}) {
    Profile& host = runs.sides[side].emplace_back().why.find_or_add(profile::host, unit::bytes);
    host.add("allocated", {{"work", "work.py", 1}}, side == 0 ? 80e6 : 75e6).standard_error = 8e6;
    host.add("freed", {}, side == 0 ? 1e6 : 6e6);
    host.add("allocated", {{"work", "work.py", 2}}, side == 0 ? 1e6 : 21e6);
  }
  const auto explanation = explain_rise({profile::host, 82e6, 102e6}, runs, {});
  EXPECT_EQ(explanation.value_or(Explanation()).causes.size(), 1U);
  EXPECT_TRUE(explanation.value_or(Explanation()).moved.empty());
}

TEST(SourceTree, AFolderThatEndsInPackagesIsNotPythons) {
  const SourceTree tree({"my-packages/util.py", "util.py"}, "/checkout");
  EXPECT_EQ(tree.file_at("/checkout/my-packages/util.py"), "my-packages/util.py");
}

TEST(SourceTree, KnowsItsFilesAndTheirInstalledCopies) {
  const SourceTree tree({"src/pkg/util.py", "util.py", "vector"}, "/checkout");
  EXPECT_EQ(tree.file_at("/checkout/build/../util.py"), "util.py");
  EXPECT_EQ(tree.file_at("/checkout/venv/lib/python3.12/site-packages/pkg/util.py"),
            "src/pkg/util.py");
  EXPECT_EQ(tree.file_at("/checkout/venv/lib/python3.12/site-packages/other/util.py"),
            std::nullopt);
  EXPECT_EQ(tree.file_at("/usr/include/c++/12/vector"), std::nullopt);
}

}  // namespace
}  // namespace hiwater
