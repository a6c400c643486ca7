#include "stats/summary.hpp"

#include <gtest/gtest.h>

namespace hiwater::stats {
namespace {

TEST(Median, OfOddAndEvenCounts) {
  EXPECT_EQ(median({7}), 7);
  EXPECT_EQ(median({9, 1, 5}), 5);
  EXPECT_EQ(median({9, 1, 5, 2}), 3.5);
}

TEST(MedianInterval, TakesTheRanksOfTheBinomialTables) {
  const auto ranks = [](int count) {
    std::vector<double> values;
    for (int rank = count; rank > 0; --rank) values.push_back(rank);
    const auto interval = median_interval(values, 0.95);
    return interval ? std::pair(interval->low, interval->high) : std::pair(0.0, 0.0);
  };
  EXPECT_EQ(ranks(5), std::pair(0.0, 0.0));
  EXPECT_EQ(ranks(6), std::pair(1.0, 6.0));
  EXPECT_EQ(ranks(100), std::pair(40.0, 61.0));
  EXPECT_EQ(ranks(10'000), std::pair(4902.0, 5099.0));
}

TEST(Spread, IsNotMovedByOneDisturbedRun) {
  const Spread found = spread({10, 11, 9, 10, 500});
  EXPECT_EQ(found.lowest, 9);
  EXPECT_EQ(found.highest, 500);
  EXPECT_DOUBLE_EQ(found.deviation, 1.4826);
}

}  // namespace
}  // namespace hiwater::stats
