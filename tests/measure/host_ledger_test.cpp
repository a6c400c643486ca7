#include "measure/host/ledger.hpp"

#include <gtest/gtest.h>

namespace hiwater {
namespace {

Sighting program(pid_t pid, Bytes anonymous, Bytes high_water = 0) {
  return {pid, 1, "program", false, {{anonymous}, std::max(anonymous, high_water)}};
}

Sighting fork_of(pid_t parent, pid_t pid, Bytes anonymous, std::optional<Resident> share = {}) {
  return {pid, parent, "fork", true, {{anonymous}, anonymous}, share};
}

Sighting with_share(Sighting sighting, Resident share) {
  sighting.proportional_share = share;
  return sighting;
}

Bytes peak_after(const std::vector<std::vector<Sighting>>& ticks, Bytes largest_process = 0) {
  HostLedger ledger;
  double seconds = 0;
  for (const auto& sightings : ticks) ledger.tick(seconds += 0.01, sightings);
  ledger.close(largest_process, {10, "command"});
  return ledger.peak();
}

TEST(HostLedger, AddsProgramsWithoutAPass) {
  EXPECT_EQ(peak_after({{program(10, 100), program(11, 200)}}), 300);
}

TEST(HostLedger, ChargesAForkOnlyWithItsGrowth) {
  EXPECT_EQ(peak_after({{program(10, 400), fork_of(10, 11, 400)}}), 400);
  EXPECT_EQ(peak_after({{program(10, 400), fork_of(10, 11, 430)},
                        {program(10, 400), fork_of(10, 11, 450)}}),
            450);
}

TEST(HostLedger, LearnsOfRewrittenPagesFromAPass) {
  EXPECT_EQ(
      peak_after({{program(10, 400), fork_of(10, 11, 400)},
                  {with_share(program(10, 400), {300}), fork_of(10, 11, 400, Resident{300})}}),
      600);
}

TEST(HostLedger, IgnoresTheShareOfAProcessThatLeftDuringThePass) {
  // 10 was read while there were three, and 11 after 12 had gone.
  EXPECT_EQ(
      peak_after({{program(10, 600), fork_of(10, 11, 600), fork_of(10, 12, 600)},
                  {with_share(program(10, 600), {200}), fork_of(10, 11, 600, Resident{300})}}),
      600);
}

TEST(HostLedger, DoesNotCountPagesMappedDuringThePassTwice) {
  const auto mapping = [](pid_t pid, Bytes shared) {
    return Sighting{pid, 1, "worker", false, {{0, 0, shared}, shared}};
  };
  EXPECT_EQ(peak_after({{mapping(10, 300), mapping(11, 0)},
                        {with_share(mapping(10, 300), {0, 0, 300}),
                         with_share(mapping(11, 300), {0, 0, 150})}}),
            300);
}

TEST(HostLedger, PutsASpikeOnTopOfWhatOthersHeldThroughout) {
  EXPECT_EQ(
      peak_after({{program(10, 100), program(11, 5)}, {program(10, 150), program(11, 5, 300)}}),
      400);
}

TEST(HostLedger, DoesNotAddTwoSpikes) {
  EXPECT_EQ(
      peak_after({{program(10, 1), program(11, 1)}, {program(10, 1, 200), program(11, 1, 300)}}),
      301);
}

TEST(HostLedger, GivesLateGrowthToTheChildThatWasGrowing) {
  EXPECT_EQ(
      peak_after({{program(10, 100)}, {program(10, 100), program(11, 180)}, {program(10, 100)}},
                 200),
      300);
}

TEST(HostLedger, CountsAProcessThatItNeverSawAlone) {
  EXPECT_EQ(
      peak_after(
          {{program(10, 2), program(11, 3)}, {program(10, 2), program(11, 3)}, {program(10, 2)}},
          500),
      500);
}

}  // namespace
}  // namespace hiwater
