#include <gmock/gmock.h>

#include "launch/signal_relay.hpp"
#include "measure/host/observer.hpp"

namespace hiwater {
namespace {

TEST(HostPace, SlowsWhileNothingChangesAndWakesAtOnce) {
  HostPace pace(std::nullopt);
  EXPECT_DOUBLE_EQ(pace.wait_after(1.0, 0, true), 0.010);
  EXPECT_DOUBLE_EQ(pace.wait_after(9.0, 0, false), 0.060);
  EXPECT_DOUBLE_EQ(pace.wait_after(9.1, 0, true), 0.010);
}

TEST(HostPace, KeepsDearTicksWithinTheirShareOfACore) {
  HostPace pace(std::nullopt);
  double seconds = 0;
  for (int tick = 0; tick < 1000; ++tick) seconds += pace.wait_after(seconds, 0.004, true);
  EXPECT_NEAR(1000 * 0.004 / seconds, 0.01, 0.0005);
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
