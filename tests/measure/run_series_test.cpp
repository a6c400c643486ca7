#include <gmock/gmock.h>

#include "measure/run_series.hpp"

namespace hiwater {
namespace {

Result run_with(std::vector<Metric> metrics) {
  return {.metrics = std::move(metrics), .command = CommandDetails{.runs = {1}}};
}

TEST(RunSeries, MatchesMetricsDevicesAndPhasesByWhatTheyAre) {
  const auto peak = [](double bytes) { return new_metric(metric::gpu_peak, bytes); };
  const auto time = [](double seconds) { return new_metric(metric::time, seconds); };
  Result first = run_with({time(1), peak(10)});
  first.devices = {{{"nvidia", 0}, {peak(1)}}, {{"nvidia", 1}, {peak(100)}}};
  first.phases = {{.name = "load", .metrics = {time(5)}}};
  Result second = run_with({peak(30), time(3)});
  second.devices = {{{"nvidia", 1}, {peak(300)}}};
  second.phases = {{.name = "warm", .metrics = {time(50)}}, {.name = "load", .metrics = {time(7)}}};

  RunSeries series;
  series.add(first);
  series.add(second);
  const Result all = series.result();
  EXPECT_EQ(all.figure(metric::time).exact().value(), 2);
  EXPECT_THAT(all.devices.at(0).metrics.at(0).samples, testing::ElementsAre(1));
  EXPECT_THAT(all.devices.at(1).metrics.at(0).samples, testing::ElementsAre(100, 300));
  EXPECT_EQ(all.phases.at(0).figure(metric::time).exact().value(), 6);
  EXPECT_EQ(all.phases.at(1).name, "warm");
}

TEST(RunSeries, KeepsTheHighestOfEachTimelineAndOneWarningOfAKind) {
  Result first = run_with({});
  first.timelines = {{"host", {{0, 9}}}, {"gpu", {{0, 1}}}};
  first.warnings = {{"still running", "pid 1"}, "a: b"};
  Result second = run_with({});
  second.timelines = {{"gpu", {{0, 2}}}, {"host", {{0, 8}}}};
  second.warnings = {{"still running", "pid 2"}, "a: c"};

  RunSeries series;
  series.add(first);
  series.add(second);
  const Result all = series.result();
  EXPECT_EQ(all.timeline("host").points.at(0).bytes, 9);
  EXPECT_EQ(all.timeline("gpu").points.at(0).bytes, 2);
  ASSERT_EQ(all.warnings.size(), 3);
  EXPECT_EQ(all.warnings[0].text, "still running: pid 1");
}

}  // namespace

}  // namespace hiwater
