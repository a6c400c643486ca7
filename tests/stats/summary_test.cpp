#include "stats/summary.hpp"

#include <gtest/gtest.h>

namespace hiwater::stats {
namespace {

TEST(Median, OfOddAndEvenCounts) {
  EXPECT_EQ(median({7}), 7);
  EXPECT_EQ(median({9, 1, 5}), 5);
  EXPECT_EQ(median({9, 1, 5, 2}), 3.5);
}

TEST(Spread, IsNotMovedByOneDisturbedRun) {
  const Spread found = spread({10, 11, 9, 10, 500});
  EXPECT_EQ(found.lowest, 9);
  EXPECT_EQ(found.highest, 500);
  EXPECT_DOUBLE_EQ(found.deviation, 1.4826);
}

}  // namespace
}  // namespace hiwater::stats
