#include "measure/gpu/ledger.hpp"

#include <gtest/gtest.h>

namespace hiwater {
namespace {

GpuPoll level(Bytes used, std::vector<GpuUser> users = {}, double busy_percent = 0) {
  return {used, std::move(users), busy_percent, Unavailable{}, 100.0};
}

GpuUser ours(Bytes bytes) { return {{7, bytes}, Kinship::inside, "ours"}; }
GpuUser stranger(Bytes bytes) { return {{8, bytes}, Kinship::outside, "stranger"}; }

double figure(const GpuLedger& ledger, const char* name) {
  return find_metric(ledger.figures().metrics, name)->figure.at_most().value();
}

TEST(GpuLedger, ForgetsTheDevicesRiseOnceTheDriverNamesUs) {
  GpuLedger ledger({{}}, {level(0)});
  ledger.add(1, {level(900)});
  EXPECT_EQ(figure(ledger, metric::gpu_peak), 900);
  ledger.add(2, {level(950, {ours(50)})});
  EXPECT_EQ(figure(ledger, metric::gpu_peak), 50);
}

TEST(GpuLedger, IsNotFooledByAStrangerThatShrinksBetweenTwoCalls) {
  GpuLedger ledger({{}}, {level(1000, {stranger(1000)})});
  ledger.add(1, {level(1000, {stranger(0)})});
  ledger.add(2, {level(30, {stranger(0)})});
  EXPECT_EQ(figure(ledger, metric::gpu_peak), 30);
}

TEST(GpuLedger, WeighsUtilisationAndPowerByTime) {
  GpuLedger ledger({{}}, {level(0)});
  ledger.add(1, {level(0, {}, 100)});
  ledger.add(4, {level(0, {}, 20)});
  EXPECT_EQ(figure(ledger, metric::gpu_util), 40);
  EXPECT_EQ(figure(ledger, metric::gpu_util_peak), 100);
  EXPECT_EQ(figure(ledger, metric::gpu_energy), 400);
}

TEST(GpuLedger, MeanUtilisationIsALowerBoundIfADeviceDoesNotTellItsOwn) {
  GpuLedger ledger({{}, {}}, {level(0), level(0)});
  GpuPoll silent = level(5, {ours(5)});
  silent.utilization_percent = Unavailable{};
  ledger.add(1, {level(5, {ours(5)}, 100), silent});
  const Figure mean = find_metric(ledger.figures().metrics, metric::gpu_util)->figure;
  EXPECT_EQ(mean.face_value(), 50);
  EXPECT_FALSE(mean.at_most());
}

TEST(GpuLedger, LeavesOutTheWorkOfADeviceThatWeDidNotUse) {
  GpuLedger ledger({{}, {}}, {level(0), level(0)});
  ledger.add(1, {level(5, {ours(5)}, 30), level(9, {stranger(9)}, 100)});
  EXPECT_EQ(figure(ledger, metric::gpu_util), 30);
  EXPECT_EQ(figure(ledger, metric::gpu_energy), 100);
}

}  // namespace
}  // namespace hiwater
