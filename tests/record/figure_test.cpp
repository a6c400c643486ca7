#include <gmock/gmock.h>

#include "record/metrics/repeats.hpp"

namespace hiwater {
namespace {

TEST(Figure, GivesItsNumberOnlyAsWhatItIs) {
  const Figure lower = Figure(4.0).mark_lower_bound("a device was lost");
  EXPECT_EQ(lower.at_least().value(), 4);
  EXPECT_EQ(lower.at_most().why().detail, "a device was lost");
  EXPECT_FALSE(lower.exact());

  const Figure upper = Figure(4.0).mark_upper_bound("shared pages").with_value(8);
  EXPECT_EQ(upper.at_most().value(), 8);
  EXPECT_EQ(upper.exact().why().detail, "shared pages");

  EXPECT_EQ(Figure(4.0).mark_lower_bound("").exact().value(), 4);
  EXPECT_THROW(Figure().face_value(), Error);
}

TEST(Catalogue, TellsOfAForeignMetricByItsUnit) {
  EXPECT_EQ(traits_of("arena", "bytes").min_change, 16 * kib);
  EXPECT_EQ(traits_of("fan", "percent").better, Direction::neither);
  EXPECT_EQ(traits_of("gpu_leaked", "bytes").min_change, 0);
  // Another tool's "host_peak" in another unit is not ours.
  EXPECT_EQ(traits_of("host_peak", "pages").jitter, 0);
}

TEST(Repeats, PoolsSamplesAndCountsABareRunAsOne) {
  Repeats repeats;
  repeats.add({"time", "seconds", 7.0, "", "", {1, 2}});
  EXPECT_EQ(repeats.figure().exact().value(), 7);
  repeats.add({"time", "seconds", 9.0});
  EXPECT_THAT(repeats.samples(), testing::ElementsAre(1, 2, 9));
  EXPECT_EQ(repeats.figure().exact().value(), 2);
}

TEST(Repeats, KeepsEveryMarkAndNotesARunWithNoFigure) {
  Repeats repeats;
  repeats.add({"gpu_peak", "bytes", Unavailable{.detail = "gone"}});
  EXPECT_EQ(repeats.figure().why_unknown().detail, "gone");
  repeats.add({"gpu_peak", "bytes", Figure(5.0).mark_upper_bound("shared")});
  EXPECT_EQ(repeats.figure().why_lower_bound(), "some runs have no figure: gone");
  EXPECT_EQ(repeats.figure().why_upper_bound(), "shared");
}

}  // namespace

}  // namespace hiwater
