#include <gtest/gtest.h>

#include "measure/host/ledger.hpp"

namespace hiwater {
namespace {

/// Sizes are in MiB.
struct Seen : ProcessSample {
  Seen mark(Bytes size) { return memory.high_water = size * mib, *this; }
  Seen faults(Bytes size) { return faulted = size * mib, *this; }
  Seen share(Bytes size) {
    return anonymous_share = {size * mib, 0, memory.resident.anonymous}, *this;
  }
  Seen mapping(Bytes size) { return memory = {{0, size * mib}, size * mib}, *this; }
  Seen distinct(Bytes size, Bytes aliased = 0) {
    return mapped_share = {size * mib, 0, 0, aliased * mib}, *this;
  }
};

Seen program(pid_t pid, Bytes size = 0) {
  return {{pid, 1, "program", false, {{size * mib}, size * mib}}};
}
Seen fork_of(pid_t parent, pid_t pid, Bytes size) {
  return {{pid, parent, "fork", true, {{size * mib}, size * mib}}};
}

using LeastAndMost = std::pair<Bytes, Bytes>;

LeastAndMost peak_after(const std::vector<std::vector<Seen>>& ticks, Bytes largest_process = 0,
                        Bytes unseen_at_the_end = 0) {
  HostLedger ledger;
  double seconds = 0;
  for (const auto& processes : ticks) {
    TreeSample tree_sample{{processes.begin(), processes.end()}};
    for (const Seen& seen : processes) {
      tree_sample.after_anonymous_scan |= seen.anonymous_share.has_value();
      tree_sample.after_mapped_scan |= seen.mapped_share.has_value();
    }
    ledger.tick(seconds += 0.01, tree_sample);
  }
  ledger.tick(seconds + 0.01, {.faulted_unseen = unseen_at_the_end * mib});
  ledger.close(largest_process * mib, {10, "command"});
  return {ledger.peak() / mib, ledger.upper_bound().bytes / mib};
}

TEST(HostLedger, AddsProgramsWithoutAScan) {
  EXPECT_EQ(peak_after({{program(10, 100), program(11, 200)}}), LeastAndMost(300, 300));
}

TEST(HostLedger, ChargesAForkOnlyWithItsGrowth) {
  EXPECT_EQ(peak_after({{program(10, 400), fork_of(10, 11, 400)}}), LeastAndMost(400, 400));
  EXPECT_EQ(peak_after({{program(10, 400), fork_of(10, 11, 430).faults(30)},
                        {program(10, 400), fork_of(10, 11, 450).faults(50)}}),
            LeastAndMost(450, 450));
}

TEST(HostLedger, DoesNotChargeForksWithWhatTheirParentHadBeforeItsExec) {
  const auto with_stack = [](Seen seen, std::int64_t address) {
    seen.stack_address = address;
    return seen;
  };
  EXPECT_EQ(peak_after({{with_stack(program(10, 100), 1)},
                        {with_stack(program(10), 2), with_stack(fork_of(10, 11, 100), 1),
                         with_stack(fork_of(10, 12, 100), 1)}})
                .first,
            100);
}

TEST(HostLedger, BoundsAForksFaultsUntilAScanSettlesThemEitherWay) {
  const std::vector faulted{program(10, 400), fork_of(10, 11, 400).faults(200)};
  const auto scan = [&](Bytes each) {
    return std::vector{Seen(faulted[0]).share(each), Seen(faulted[1]).share(each)};
  };
  EXPECT_EQ(peak_after({faulted}), LeastAndMost(400, 600));
  EXPECT_EQ(peak_after({faulted, scan(300)}), LeastAndMost(600, 600));
  EXPECT_EQ(peak_after({faulted, scan(200)}), LeastAndMost(400, 400));
}

TEST(HostLedger, DropsExpectedCopiesThatAScanDoesNotFind) {
  const auto tick = [](Bytes faults) {
    return std::vector{program(10, 400), fork_of(10, 11, 400).faults(faults)};
  };
  const auto scan = [&](Bytes faults, Bytes each) {
    return std::vector{tick(faults)[0].share(each), tick(faults)[1].share(each)};
  };
  EXPECT_EQ(
      peak_after({tick(100), scan(100, 250), tick(200), scan(200, 300), tick(300), scan(300, 300)}),
      LeastAndMost(600, 600));
}

TEST(HostLedger, KeepsTheUncertaintyOfAForkThatEndedBeforeTheScan) {
  EXPECT_EQ(peak_after({{program(10, 400), fork_of(10, 11, 400), fork_of(10, 12, 400).faults(200)},
                        {program(10, 400), fork_of(10, 11, 400)},
                        {program(10, 400).share(200), fork_of(10, 11, 400).share(200)}}),
            LeastAndMost(400, 600));
}

TEST(HostLedger, BoundsAForksLastCopiesByItsSteadyRate) {
  // Half of its faults are copies.
  const auto at = [](Bytes faults) {
    return std::vector{program(10, 400), fork_of(10, 11, 400).faults(faults)};
  };
  const auto scan = [&](Bytes faults) {
    return std::vector{at(faults)[0].share(200 + faults / 4),
                       at(faults)[1].share(200 + faults / 4)};
  };
  EXPECT_EQ(peak_after({at(100), scan(100), at(200), scan(200), at(280)}), LeastAndMost(500, 550));
}

TEST(HostLedger, KeepsTheUncertaintyOfAParentWhoseForkEndedBeforeTheScan) {
  const Seen parent = program(10, 400).faults(200);
  EXPECT_EQ(peak_after({{program(10, 400), fork_of(10, 11, 400)},
                        {parent, fork_of(10, 11, 400)},
                        {parent},
                        {Seen(parent).distinct(0)}}),
            LeastAndMost(400, 600));
}

TEST(HostLedger, SuspectsASpikeInThePlaceOfInheritedPages) {
  EXPECT_EQ(peak_after({{program(10, 400), fork_of(10, 11, 400)},
                        {program(10, 400), fork_of(10, 11, 100).mark(400).faults(250)}})
                .second,
            650);
}

TEST(HostLedger, DoesNotCountGrowthDuringTheScanTwice) {
  Seen grown = fork_of(10, 11, 500).faults(100).share(300);
  EXPECT_EQ(
      peak_after({{program(10, 400), fork_of(10, 11, 400)}, {program(10, 400).share(200), grown}}),
      LeastAndMost(500, 500));
}

TEST(HostLedger, IgnoresTheShareOfAProcessThatLeftDuringTheScan) {
  // 10 was read while there were three, and 11 after 12 had gone.
  EXPECT_EQ(peak_after({{program(10, 600), fork_of(10, 11, 600), fork_of(10, 12, 600)},
                        {program(10, 600).share(200), fork_of(10, 11, 600).share(300)}})
                .first,
            600);
}

TEST(HostLedger, CountsMappedPagesOnce) {
  const std::vector both{program(10).mapping(300), program(11).mapping(300)};
  EXPECT_EQ(peak_after({both}), LeastAndMost(300, 600));
  for (const Bytes second : {0, 300}) {
    EXPECT_EQ(peak_after({both, {Seen(both[0]).distinct(300), Seen(both[1]).distinct(second)}}),
              LeastAndMost(300 + second, 300 + second));
  }
  EXPECT_EQ(
      peak_after({{program(10).mapping(600)}, {program(10).mapping(600).distinct(200, 400)}}, 600),
      LeastAndMost(200, 200));
}

TEST(HostLedger, GrowthDuringAScanDoesNotBringBackAliasedPages) {
  EXPECT_EQ(peak_after({{program(10).mapping(600), program(11)},
                        {program(10).mapping(600).distinct(200, 400), program(11, 1)}},
                       600),
            LeastAndMost(201, 201));
}

TEST(HostLedger, CannotTellWhetherANewProcessGrewBeforeASpike) {
  EXPECT_EQ(peak_after({{program(10)}, {program(10).mark(300), program(11, 300)}}),
            LeastAndMost(300, 600));
}

TEST(HostLedger, KeepsASpikeThatCameBeforePagesWereMappedTwice) {
  const Seen spiked = program(11, 20).mark(120);
  const auto [least, most] = peak_after({{program(10).mapping(60), program(11, 20)},
                                         {program(10).mapping(60).distinct(60), program(11, 20)},
                                         {program(10).mapping(60), spiked},
                                         {program(10).mapping(120), spiked},
                                         {program(10).mapping(120).distinct(60, 60), spiked}});
  EXPECT_LE(least, 180);
  EXPECT_GE(most, 180);
}

TEST(HostLedger, PutsASpikeOnTopOfWhatOthersHeldThroughout) {
  EXPECT_EQ(
      peak_after({{program(10, 100), program(11, 5)}, {program(10, 150), program(11, 5).mark(300)}})
          .first,
      400);
}

TEST(HostLedger, CannotTellWhetherTwoSpikesOverlapped) {
  EXPECT_EQ(peak_after({{program(10, 1), program(11, 1)},
                        {program(10, 1).mark(200), program(11, 1).mark(300)}}),
            LeastAndMost(301, 500));
}

TEST(HostLedger, CannotTellWhetherGrowthCameBeforeASpike) {
  EXPECT_EQ(
      peak_after({{program(10, 50), program(11, 1)}, {program(10, 90), program(11, 1).mark(100)}}),
      LeastAndMost(150, 190));
}

TEST(HostLedger, CannotTellWhetherGrowthCameBeforeAnotherProcessEnded) {
  EXPECT_EQ(peak_after({{program(10, 50), program(11, 100)}, {program(10, 90)}}),
            LeastAndMost(150, 190));
}

TEST(HostLedger, NoticesAnExecThatIsStillUnderWay) {
  Seen old_program = program(11, 20).faults(20);
  old_program.stack_address = 1;
  EXPECT_EQ(
      peak_after({{program(10, 100), old_program}, {program(10, 100), program(11).faults(50)}}),
      LeastAndMost(120, 150));
}

TEST(HostLedger, SuspectsASpikeBelowAnOldMarkFromItsFaults) {
  EXPECT_EQ(peak_after({{program(11, 0).mark(100)},
                        {program(10, 300), program(11, 0).mark(100)},
                        {program(10, 300), program(11, 0).mark(100).faults(80)}}),
            LeastAndMost(300, 380));
}

TEST(HostLedger, GivesLateGrowthToTheChildThatWasGrowing) {
  EXPECT_EQ(peak_after(
                {{program(10, 100)}, {program(10, 100), program(11, 180)}, {program(10, 100)}}, 200)
                .first,
            300);
}

TEST(HostLedger, DoesNotGiveAProgramTheLateGrowthOfTheOneThatItReplaced) {
  Seen first = program(11, 100).faults(100);
  Seen second = program(11, 110).faults(260);  // The first had reached 150.
  first.stack_address = 1;
  second.stack_address = 2;
  EXPECT_EQ(peak_after({{first}, {second}, {program(10, 30), second}, {program(10, 30)}}, 150),
            LeastAndMost(150, 150));
}

TEST(HostLedger, SuspectsLateGrowthOfSmallerProcessesAndNotOfALoneOne) {
  EXPECT_EQ(peak_after({{program(10, 300), program(11, 50)}}, 300, 40), LeastAndMost(350, 390));
  EXPECT_EQ(peak_after({{program(10, 300)}}, 300, 40), LeastAndMost(300, 300));
}

TEST(HostLedger, CountsAProcessThatItNeverSawAlone) {
  EXPECT_EQ(peak_after({{program(10, 2), program(11, 3)}, {program(10, 2)}}, 500).first, 500);
}

}  // namespace
}  // namespace hiwater
