#include "trace/event_drain.hpp"

#include <gmock/gmock.h>

#include <thread>

namespace hiwater {
namespace {

/// Reports the sum of the events' values as the result's count.
struct SumOfValues final : Analysis {
  void add(const trace::Event& event) override { sum += event.value; }
  void report(Result& result, StackReader& /*stacks*/) const override { result.count = sum; }

  std::int64_t sum = 0;
};

struct EventDrainTest : testing::Test {
  void start() {
    std::vector<std::unique_ptr<Analysis>> analyses;
    analyses.push_back(std::make_unique<SumOfValues>());
    drain.emplace(*ring, std::move(analyses));
  }

  Result so_far() {
    Result result;
    StackReader stacks("/nowhere");
    drain.value().report(result, stacks);
    return result;
  }

  std::unique_ptr<trace::EventRing> ring = std::make_unique<trace::EventRing>();
  std::optional<EventDrain> drain;
};

TEST_F(EventDrainTest, GivesTheAnswerSoFarWithoutConsumingIt) {
  start();
  ring->push({.value = 2});
  EXPECT_EQ(so_far().count, 2);
  ring->push({.value = 3});
  EXPECT_EQ(so_far().count, 5);
}

TEST_F(EventDrainTest, LeavesOutTheEventsOfAnEarlierRun) {
  ring->push({.value = 2});
  start();
  ring->push({.value = 3});
  EXPECT_EQ(so_far().count, 3);
}

TEST(EventRing, DropsAndCountsWhatDoesNotFit) {
  const auto ring = std::make_unique<trace::EventRing>();
  for (std::uint64_t count = 0; count < trace::EventRing::capacity + 5; ++count)
    ring->push({.value = 1});
  std::uint64_t taken = 0;
  ring->take(0, ring->end_index(), [&](const trace::Event&) { ++taken; });
  EXPECT_EQ(taken, trace::EventRing::capacity);
  EXPECT_EQ(ring->take_dropped_count(), 5);
}

TEST(EventRing, DeliversOrCountsEachEventOfManyThreadsOnceAndWhole) {
  constexpr int events_per_thread = 50'000;
  const auto ring = std::make_unique<trace::EventRing>();
  std::atomic<int> running = 4;
  std::vector<std::jthread> producers;
  producers.reserve(4);
  for (int thread = 0; thread < 4; ++thread) {
    producers.emplace_back([&, thread] {
      for (int count = 0; count < events_per_thread; ++count)
        ring->push({.nanoseconds = count, .value = count + thread, .thread = thread});
      --running;
    });
  }
  std::uint64_t taken = 0;
  int torn = 0;
  for (bool is_last = false; !is_last;) {
    is_last = running == 0;
    ring->take(0, ring->end_index(), [&](const trace::Event& event) {
      ++taken;
      torn += event.value == event.nanoseconds + event.thread ? 0 : 1;
    });
  }
  EXPECT_EQ(taken + ring->take_dropped_count(), 4 * events_per_thread);
  EXPECT_EQ(torn, 0);
}

}  // namespace
}  // namespace hiwater
