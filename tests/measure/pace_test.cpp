#include <gmock/gmock.h>

#include "launch/signal_relay.hpp"
#include "measure/host/sampling_schedule.hpp"

namespace hiwater {
namespace {

using enum SamplingSchedule::Motion;

TEST(SamplingSchedule, SlowsWhileNothingChangesAndWakesAtOnce) {
  SamplingSchedule pace(std::nullopt);
  EXPECT_DOUBLE_EQ(pace.wait_after(1.0, 0, changing), 0.010);
  EXPECT_DOUBLE_EQ(pace.wait_after(9.0, 0, still), 0.060);
  EXPECT_DOUBLE_EQ(pace.wait_after(9.1, 0, changing), 0.010);
}

TEST(SamplingSchedule, KeepsDearTicksWithinTheirShareOfACore) {
  SamplingSchedule pace(std::nullopt);
  double seconds = 0;
  for (int tick = 0; tick < 1000; ++tick) seconds += pace.wait_after(seconds, 0.004, changing);
  EXPECT_NEAR(1000 * 0.004 / seconds, 0.012, 0.0005);
}

TEST(SamplingSchedule, LooksSoonerAtARisingTreeForAsLongAsTheReserveLasts) {
  SamplingSchedule pace(std::nullopt);
  double seconds = 1;
  EXPECT_LT(pace.wait_after(seconds, 0.02, rising), 0.2);
  for (int tick = 0; tick < 1000; ++tick) seconds += pace.wait_after(seconds, 0.02, rising);
  EXPECT_LT(1000 * 0.02 / seconds, 0.035);
}

TEST(SamplingSchedule, AffordsPassesThatRaiseThePeakAndNotThoseThatFindNothing) {
  for (const bool raises : {true, false}) {
    SamplingSchedule pace(std::nullopt);
    SamplingSchedule::ScanHistory pass{0.1 / gib};
    int passes = 0;
    for (int tick = 100; tick < 10'000; ++tick) {
      if (!pace.allows(pass, SamplingSchedule::Urgency::urgent, gib, gib, tick * 0.01, 0)) continue;
      pace.record_scan(pass, gib, tick * 0.01, 0.1, raises);
      ++passes;
    }
    EXPECT_EQ(passes > 200, raises);
    EXPECT_EQ(passes < 20, !raises);
  }
}

TEST(SignalRelay, PassesOnWhatOnlyHiwaterGot) {
  SignalRelay relay;
  relay.reached_keeper({10, 99, 0.0});
  relay.reached_hiwater({10, 42, 0.1});
  EXPECT_THAT(relay.take_due(0.1), testing::IsEmpty());
  EXPECT_THAT(relay.take_due(0.2), testing::ElementsAre(10));
  EXPECT_FALSE(relay.next_due_seconds());
}

TEST(SignalRelay, DropsWhatTheWholeGroupGotInEitherOrder) {
  SignalRelay relay;
  relay.reached_keeper({15, 42, 0.0});
  relay.reached_hiwater({15, 42, 0.5});
  relay.reached_hiwater({2, 42, 1.0});
  relay.reached_keeper({2, 42, 1.01});
  EXPECT_THAT(relay.take_due(9), testing::IsEmpty());
}

}  // namespace
}  // namespace hiwater
