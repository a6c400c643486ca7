#include <gtest/gtest.h>

#include "measure/host/rss_poller.hpp"

namespace hiwater {
namespace {

const std::int64_t faults_a_mebibyte = mib / ::sysconf(_SC_PAGESIZE);

TEST(RssBounds, FaultsThatWentIntoGrowthHideNoSpike) {
  RssBounds bounds;
  bounds.possible_spike(100 * mib, 0);
  EXPECT_EQ(bounds.possible_spike(150 * mib, 50 * faults_a_mebibyte), 0);
}

TEST(RssBounds, FaultsBeforeAFallBoundTheSpike) {
  RssBounds bounds;
  bounds.possible_spike(100 * mib, 0);
  EXPECT_EQ(bounds.possible_spike(20 * mib, 30 * faults_a_mebibyte), 130 * mib);
}

TEST(RssBounds, AFaultCountsAsAHugePageIfTheLastOnesDid) {
  RssBounds bounds;
  bounds.possible_spike(100 * mib, 0);
  bounds.possible_spike(110 * mib, 5);
  EXPECT_EQ(bounds.possible_spike(20 * mib, 15), 130 * mib);
}

}  // namespace
}  // namespace hiwater
