#include "probe/host/process.hpp"

#include <gmock/gmock.h>
#include <sys/wait.h>

#include <csignal>

#include "probe/host/process_tree.hpp"
#include "record/remote.hpp"

namespace hiwater {
namespace {

TEST(ParseStat, IsNotFooledByTheName) {
  const auto state = parse_stat(
      "42 (a) Z 9 (b) S 7 42 42 0 -1 4194368 100 5 3 0 150 50 0 0 20 0 2 0 999 4096 321 0\n");
  ASSERT_TRUE(state);
  EXPECT_EQ(state->name, "a) Z 9 (b");
  EXPECT_EQ(state->parent, 7);
  EXPECT_FALSE(state->ended);
  EXPECT_TRUE(state->forked_without_exec);
  EXPECT_EQ(state->faults, 103);
  EXPECT_EQ(state->approximate_rss_pages, 321);
  EXPECT_DOUBLE_EQ(state->cpu_seconds, 2);
  EXPECT_FALSE(parse_stat("42 (cut) S 7"));
  EXPECT_FALSE(parse_stat(""));
}

TEST(ParseStatus, SplitsTheKindsAndKnowsAZombie) {
  EXPECT_EQ(parse_status("Name:\tVmRSS: 1 kB\nVmHWM:\t 90 kB\nVmRSS:\t 60 kB\nRssAnon:\t 30 kB\n"
                         "RssFile:\t 20 kB\nRssShmem:\t 10 kB\n"),
            (ProcessMemory{{30 * kib, 20 * kib, 10 * kib}, 90 * kib}));
  EXPECT_FALSE(parse_status("Name:\tgone\nState:\tZ (zombie)\n"));
}

TEST(ParseStatus, TellsWhatIsInSwapOrInHugetlbfs) {
  const auto memory =
      parse_status("Name:\tx\nVmRSS:\t 8 kB\nVmSwap:\t 100 kB\nHugetlbPages:\t 2048 kB\n");
  EXPECT_EQ(memory.value().swapped_or_huge, 2148 * kib);
}

TEST(ParseSmapsRollup, ErrsLowOnOldKernels) {
  const std::string old = "Rss: 100 kB\nPss: 60 kB\nPrivate_Dirty: 40 kB\nAnonymous: 70 kB\n";
  EXPECT_EQ(parse_smaps_rollup(old + "Pss_Anon: 45 kB\n"),
            (AnonymousShare{45 * kib, 25 * kib, 70 * kib}));
  EXPECT_EQ(parse_smaps_rollup(old), (AnonymousShare{30 * kib, 10 * kib, 70 * kib}));
}

TEST(ProcessTree, BothWalksFindAChild) {
  const pid_t child = ::fork();
  if (child == 0) ::_exit(::pause());
  EXPECT_THAT(descendants_of(::getpid()), testing::ElementsAre(child));
  EXPECT_THAT(descendants_by_scan(::getpid()), testing::ElementsAre(child));
  EXPECT_EQ(kinship(child, ::getpid()), Kinship::inside);
  EXPECT_EQ(kinship(::getpid(), child), Kinship::outside);
  ::kill(child, SIGKILL);
  ::waitpid(child, nullptr, 0);
  EXPECT_EQ(kinship(child, ::getpid()), Kinship::hidden);
}

TEST(WithoutCredentials, LeavesNoSecret) {
  EXPECT_EQ(without_credentials("https://token@example.org/r.git"), "https://example.org/r.git");
  EXPECT_EQ(without_credentials("https://u:p@s/s@example.org/r?key=1"), "https://example.org/r");
  EXPECT_EQ(without_credentials("git@example.org:r.git"), "git@example.org:r.git");
}

}  // namespace
}  // namespace hiwater
