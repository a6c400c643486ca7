#include "judge/limit.hpp"

#include <gtest/gtest.h>

namespace hiwater {
namespace {

using enum Gate;

Gate outcome_of(const char* limit, const Metric& metric, Status status = Status::ok) {
  return judge_limit(parse_limit(limit), {.status = status, .metrics = {metric}}).outcome;
}

TEST(Limit, JudgesMemoryByTheWorstRunAndTimeByTheMedian) {
  EXPECT_EQ(outcome_of("host_peak=5", {"host_peak", "bytes", 2.0, "", "", {1, 2, 9}}), failed);
  EXPECT_EQ(outcome_of("time=5", {"time", "seconds", 2.0, "", "", {1, 2, 9}}), passed);
  EXPECT_EQ(outcome_of("time=2", {"time", "seconds", 2.0}), passed);
}

TEST(Limit, IsNeverKeptByAFigureThatMayBeHigher) {
  const Metric partial{"gpu_peak", "bytes", Figure(4.0).mark_lower_bound("a device was lost")};
  EXPECT_EQ(outcome_of("gpu_peak=5", partial), unknown);
  EXPECT_EQ(outcome_of("gpu_peak=3", partial), failed);
  EXPECT_EQ(outcome_of("gpu_peak=5", {"gpu_peak", "bytes"}), unknown);
  EXPECT_EQ(outcome_of("time=5", {"time", "seconds", 2.0}, Status::failed), unknown);
}

TEST(Limit, IsNeverExceededByAFigureThatMayBeLower) {
  const Metric shared{"host_peak", "bytes", Figure(4.0).mark_upper_bound("pages count twice")};
  EXPECT_EQ(outcome_of("host_peak=3", shared), unknown);
  EXPECT_EQ(outcome_of("host_peak=5", shared), passed);
}

}  // namespace
}  // namespace hiwater
