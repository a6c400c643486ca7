// These run the samplers' threads for real, for the sake of ThreadSanitizer.

#include <gmock/gmock.h>

#include <atomic>
#include <latch>
#include <thread>

#include "base/files/read_file.hpp"
#include "base/system/clock.hpp"
#include "base/system/thread_id.hpp"
#include "measure/command_run.hpp"
#include "measure/gpu/observer.hpp"
#include "measure/sample_log.hpp"
#include "support/scratch_folder.hpp"
#include "support/scripted_gpu.hpp"

namespace hiwater {
namespace {

TEST(Ticker, MakesOneLastCall) {
  std::vector<bool> calls;
  Ticker ticker([&](bool last) { return calls.push_back(last), 1e9; }, 1e9);
  EXPECT_TRUE(ticker.stop());
  EXPECT_THAT(calls, testing::ElementsAre(true));
}

TEST(Ticker, LeavesAStuckCallBehind) {
  const auto release = std::make_shared<std::latch>(1);
  Ticker ticker([release](bool) { return release->wait(), 0.0; });
  EXPECT_FALSE(ticker.stop(0.01));
  EXPECT_TRUE(Ticker::any_stuck());
  release->count_down();
  while (Ticker::any_stuck()) std::this_thread::yield();
}

TEST(GpuObserver, MarksItsFiguresIfAPollThrows) {
  struct FailsOnce : ScriptedGpu {
    using ScriptedGpu::ScriptedGpu;
    Reading<Bytes> memory_used() override {
      if (++calls == 3) throw std::bad_alloc();
      return ScriptedGpu::memory_used();
    }
    int calls = 0;
  };
  const auto gpu = std::make_shared<FailsOnce>(std::vector<Bytes>{0, 5, 5, 5, 5});
  GpuObserver observer(Gpus{gpu}, ::getpid(), RootAge::running, 0.001);
  observer.start(monotonic_seconds());
  gpu->await_end_of_script();

  EXPECT_EQ(figure_in(observer.stop().metrics, metric::gpu_peak).why_lower_bound(),
            "sampling failed: std::bad_alloc");
}

TEST(Kinship, OfAThreadIsThatOfItsProcess) {
  std::jthread([] { EXPECT_EQ(kinship(thread_id(), ::getpid()), Kinship::inside); }).join();
}

TEST(GpuObserver, SeesAPeakBetweenStartAndStop) {
  const auto gpu = std::make_shared<ScriptedGpu>(std::vector<Bytes>{100, 100, 700, 100});
  GpuObserver observer(Gpus{gpu}, ::getpid(), RootAge::running, 0.001);
  observer.start(monotonic_seconds());
  gpu->await_end_of_script();

  EXPECT_EQ(find_metric(observer.stop().metrics, metric::gpu_peak)->figure.at_most().value(), 600);
}

TEST(MeasureRun, SamplesHostAndGpuIntoOneLog) {
  const ScratchFolder folder;
  const CommandLine command{
      {"sh", "-c", "until [ $(wc -l < $0) -gt 20 ]; do :; done; exit 4", folder / "log"}};
  Launcher launcher;
  const auto gpu = std::make_shared<ScriptedGpu>(std::vector<Bytes>{0, 64});
  const Result result = measure_run(
      launcher, command,
      standard_collectors({Gpus{gpu}, 0.001, std::make_shared<SampleLog>(folder / "log")}));
  EXPECT_EQ(result.command->exit_status, 4);
  EXPECT_GT(find_metric(result.metrics, metric::host_peak)->figure.exact().value(), 0);
  EXPECT_THAT(read_file(folder / "log").value(), testing::HasSubstr(",64,"));
}

}  // namespace
}  // namespace hiwater
