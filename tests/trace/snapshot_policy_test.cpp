#include "trace/host/snapshot_policy.hpp"

#include <gtest/gtest.h>

namespace hiwater {
namespace {

using Trigger = SnapshotPolicy::Trigger;

SnapshotPolicy policy_with_peak_at_1000_mib() {
  SnapshotPolicy policy;
  policy.peak_level = 1000 * mib;
  return policy;
}

SnapshotPolicy policy_with_no_budget_left() {
  SnapshotPolicy policy = policy_with_peak_at_1000_mib();
  for (const Trigger trigger : {Trigger::urgent, Trigger::timeline, Trigger::peak})
    policy.charge(trigger, 0, 1);
  return policy;
}

TEST(SnapshotPolicy, TakesARisingLevelOnlyPastTheMargin) {
  const SnapshotPolicy policy = policy_with_peak_at_1000_mib();
  EXPECT_EQ(policy.trigger({.level = 1011 * mib}), std::nullopt);
  EXPECT_EQ(policy.trigger({.level = 1012 * mib}), Trigger::peak);
  EXPECT_EQ(policy.trigger({.level = 1001 * mib, .is_steady = true}), Trigger::peak);
}

TEST(SnapshotPolicy, PutsOffWhatCanWaitUntilTheBudgetIsBack) {
  const SnapshotPolicy policy = policy_with_no_budget_left();
  EXPECT_EQ(policy.trigger({.level = 2000 * mib, .is_timeline_due = true}), std::nullopt);
  EXPECT_EQ(policy.trigger({.seconds = 400, .level = 2000 * mib}), Trigger::peak);
  EXPECT_EQ(policy.trigger({.seconds = 400, .level = mib, .is_timeline_due = true}),
            Trigger::timeline);
}

TEST(SnapshotPolicy, NeverPutsOffAPeakThatIsAboutToEndOrAFailure) {
  const SnapshotPolicy policy = policy_with_no_budget_left();
  EXPECT_EQ(policy.trigger({.level = 1001 * mib, .is_requested = true}), Trigger::urgent);
  EXPECT_EQ(policy.trigger({.level = 1023 * mib, .is_steady = true}), Trigger::urgent);
  EXPECT_EQ(policy.trigger({.level = mib, .allocation_failed = true}), Trigger::urgent);
}

TEST(SnapshotPolicy, AnswersARequestBelowThePeakOnlyForAnUnscannedProcess) {
  const SnapshotPolicy policy = policy_with_peak_at_1000_mib();
  EXPECT_EQ(policy.trigger({.level = mib, .is_requested = true}), std::nullopt);
  EXPECT_EQ(policy.trigger({.level = mib, .is_requested = true, .has_unscanned_process = true}),
            Trigger::peak);
}

TEST(SnapshotPolicy, GivesMoreHeadroomWhenRequestsAreOverBudget) {
  EXPECT_EQ(policy_with_peak_at_1000_mib().headroom({.level = 900 * mib}), 102 * mib);
  EXPECT_EQ(policy_with_no_budget_left().headroom({.level = 900 * mib}), 111 * mib);
}

}  // namespace
}  // namespace hiwater
