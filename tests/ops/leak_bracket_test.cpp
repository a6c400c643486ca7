#include "ops/leaks/before_after.hpp"

#include <gtest/gtest.h>

#include "support/scripted_gpu.hpp"

namespace hiwater {
namespace {

using Verdict = LeakReport::Verdict;

Gpus with_levels(std::vector<Bytes> levels) {
  return {std::make_shared<ScriptedGpu>(std::move(levels))};
}

/// A device whose level the test sets.
struct SetGpu : ScriptedGpu {
  SetGpu() : ScriptedGpu({0}) {}
  Reading<Bytes> memory_used() override { return used; }
  Reading<std::vector<GpuProcess>> processes() override { return users; }

  Reading<Bytes> used = 0;
  std::vector<GpuProcess> users;
};

LeakReport repeated(std::vector<Bytes> device, std::vector<Bytes> live = {0, 0, 0, 0}) {
  const auto gpu = std::make_shared<SetGpu>();
  Bytes live_now = 0;
  std::size_t call = 0;
  return BeforeAfterCheck(Gpus{gpu}, {0, 0, [&] { return live_now; }})
      .repeat(
          [&] {
            gpu->used = device.at(call) * mib;
            live_now = live.at(call++) * mib;
          },
          4);
}

TEST(BeforeAfterCheck, PassesMemoryThatWentDown) {
  EXPECT_EQ(BeforeAfterCheck(with_levels({100, 40}), {}).check().verdict, Verdict::clean);
}

TEST(BeforeAfterCheck, WaitsForTheDriverToSettle) {
  EXPECT_EQ(BeforeAfterCheck(with_levels({0, 64, 64, 0}), {0, 600}).check().verdict,
            Verdict::clean);
}

TEST(BeforeAfterCheck, StartsAfreshWhenReused) {
  BeforeAfterCheck bracket(with_levels({0, 64}), {0, 0});
  EXPECT_EQ(bracket.check().leaked_bytes.value(), 64);
  bracket.start();
  EXPECT_TRUE(bracket.check().passed());
}

TEST(BeforeAfterCheck, DoesNotPassWhatItCannotSee) {
  EXPECT_EQ(BeforeAfterCheck(Unavailable{}, {}).check().verdict, Verdict::unknown);
  const auto gpu = std::make_shared<SetGpu>();
  BeforeAfterCheck bracket(Gpus{gpu}, {});
  gpu->used = Unavailable{Unavailable::Cause::device_lost, "gone"};
  EXPECT_EQ(bracket.check().explanation, "could not tell: nvidia:0: gone");
}

TEST(BeforeAfterCheck, DoesNotChargeUsWithAProcessOutsideOurTree) {
  const auto gpu = std::make_shared<SetGpu>();
  BeforeAfterCheck bracket(Gpus{gpu}, {0, 0});
  gpu->used = 500;
  gpu->users = {{::getppid(), 500}};
  EXPECT_EQ(bracket.check().verdict, Verdict::clean);
  gpu->used = 9000;
  gpu->users.push_back({::getpid(), 64});
  EXPECT_EQ(bracket.check().leaked_bytes.value(), 64);
}

TEST(BeforeAfterCheck, FindsASteadyLeakOfUnlistedMemoryAndCannotTellBesideANeighbour) {
  const auto gpu = std::make_shared<SetGpu>();
  gpu->users = {{::getpid(), 0}};
  const auto leak = [&] { gpu->used = gpu->used.value() + 20 * mib; };
  EXPECT_EQ(BeforeAfterCheck(Gpus{gpu}, {0, 0}).repeat(leak, 4).leaked_bytes.value(), 20 * mib);

  gpu->users.push_back({::getppid(), 0});
  const auto leak_and_load = [&] { leak(), gpu->users[0].bytes = 6 * mib; };
  EXPECT_EQ(BeforeAfterCheck(Gpus{gpu}, {0, 0}).repeat(leak_and_load, 4).verdict, Verdict::unknown);
}

TEST(BeforeAfterCheck, TellsAPoolFromALeak) {
  const LeakReport pool = repeated({64, 64, 64, 64});
  EXPECT_EQ(pool.verdict, Verdict::retained);
  EXPECT_EQ(pool.retained_bytes, 64 * mib);
  EXPECT_TRUE(pool.passed());
  EXPECT_EQ(repeated({64, 128, 192, 256}).explanation, "64.0 MiB leaked by each call");
  EXPECT_EQ(repeated({0, 0, 0, 0}).verdict, Verdict::clean);
}

TEST(BeforeAfterCheck, FindsALeakInsideAPool) {
  EXPECT_EQ(repeated({64, 64, 64, 64}, {1, 2, 3, 4}).leaked_bytes.value(), mib);
}

TEST(BeforeAfterCheck, SeesHostMemoryOnRequest) {
  BeforeAfterCheck bracket(Unavailable{Unavailable::Cause::no_driver}, {});
  bracket.include_host();
  std::vector<std::string> kept;
  const LeakReport of_gpus = bracket.repeat([&] { kept.emplace_back(16 * mib, 'x'); }, 4);
  const LeakReport report = merge_host_report(of_gpus, bracket.host_report());
  EXPECT_EQ(report.verdict, Verdict::leak);
  EXPECT_NEAR(double(report.leaked_bytes.value()), 16 * mib, 4 * mib);
}

TEST(BeforeAfterCheck, GivesTheWorseOfTheGpusAndTheHost) {
  const LeakReport clean{Verdict::clean, 0};
  const LeakReport leak{Verdict::leak, 5};
  const LeakReport no_driver{Verdict::unknown, Unavailable{Unavailable::Cause::no_driver}};
  const LeakReport lost{Verdict::unknown, Unavailable{Unavailable::Cause::device_lost}};
  EXPECT_EQ(merge_host_report(no_driver, std::nullopt).verdict, Verdict::unknown);
  EXPECT_EQ(merge_host_report(no_driver, clean).verdict, Verdict::clean);
  EXPECT_EQ(merge_host_report(lost, clean).verdict, Verdict::unknown);
  EXPECT_EQ(merge_host_report(lost, leak).verdict, Verdict::leak);
  EXPECT_EQ(merge_host_report(clean, leak).verdict, Verdict::leak);
  EXPECT_EQ(merge_host_report(leak, clean).verdict, Verdict::leak);
}

}  // namespace
}  // namespace hiwater
