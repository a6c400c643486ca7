#include "record/timeline.hpp"

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <algorithm>

namespace hiwater {
namespace {

TEST(Timeline, StaysSmallAndKeepsEachLoneSpikeAtItsTime) {
  Timeline timeline;
  for (int i = 0; i < 200'000; ++i)
    timeline.add({i * 0.5, i == 777 ? 900 : i == 150'001 ? 500 : 100});
  EXPECT_LE(timeline.points().size(), Timeline::max_points);
  EXPECT_GE(timeline.points().size(), Timeline::max_points / 2);
  EXPECT_THAT(timeline.points(),
              testing::IsSupersetOf({TimelinePoint{388.5, 900}, TimelinePoint{75'000.5, 500}}));
}

TEST(Timeline, KeepsTheHighestOfAnySamples) {
  EXPECT_TRUE(rc::check([](const std::vector<std::uint16_t>& sizes) {
    Timeline timeline;
    Bytes highest = 0;
    double seconds = 0;
    for (int round = 0; round < 20; ++round) {
      for (const std::uint16_t size : sizes) {
        highest = std::max<Bytes>(highest, size ^ round);
        timeline.add({seconds += size % 7, size ^ round});
      }
    }
    Bytes kept = 0;
    for (const TimelinePoint& point : timeline.points()) kept = std::max(kept, point.bytes);
    RC_ASSERT(kept == highest);
  }));
}

}  // namespace
}  // namespace hiwater
