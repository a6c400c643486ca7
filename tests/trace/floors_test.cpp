#include "protocol/floors.hpp"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <vector>

namespace hiwater::trace {
namespace {

TEST(Floors, AreTheLowestOfEachWholeStretch) {
  EXPECT_TRUE(rc::check([](const std::vector<std::pair<std::uint8_t, std::uint16_t>>& changes) {
    Floors floors = Floors::starting_at(5);
    std::vector<std::int64_t> at_each_tick;
    for (const auto& [ticks, bytes] : changes) {
      at_each_tick.resize(at_each_tick.size() + ticks, bytes);
      floors.record_level(bytes, 5 + at_each_tick.size());
    }
    const std::ptrdiff_t length = std::ptrdiff_t{1} << floors.shift;
    RC_ASSERT(floors.complete_minima().size() == at_each_tick.size() / length);
    RC_ASSERT(floors.shift == 0U || floors.complete_minima().size() >= 8U);
    auto stretch = at_each_tick.begin();
    for (const std::int64_t floor : floors.complete_minima()) {
      RC_ASSERT(floor == *std::min_element(stretch, stretch + length));
      stretch += length;
    }
  }));
}

}  // namespace
}  // namespace hiwater::trace
