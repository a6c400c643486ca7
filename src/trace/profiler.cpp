#include "trace/profiler.hpp"

#include "trace/cpu/cpu_analysis.hpp"
#include "trace/injection.hpp"

namespace hiwater {
namespace {

Suppressions suppressions_in(const std::vector<std::string>& paths) {
  Suppressions suppressions;
  for (const std::string& path : paths) suppressions.add_file(path);
  return suppressions;
}

}  // namespace

Profiler::Profiler(const std::string& program, ProfilerConfig config)
    : config_(std::move(config)),
      suppressions_(suppressions_in(config_.suppression_files)),
      tracer_(folder_, program, suppressions_) {
  if (config_.host == ProfilerConfig::Host::untouched) return;
  const bool finds_leaks = config_.host == ProfilerConfig::Host::leaks;
  host_memory_ = std::make_shared<HostMemoryAnalysis>(
      folder_, control_.emplace(folder_),
      finds_leaks ? std::optional(suppressions_) : std::nullopt);
  if (config_.splits_by_process) host_memory_->split_by_process();
}

std::vector<std::string> Profiler::environment() const {
  return inject_library(folder_, host_memory_ ? Hooks::gpu_and_host : Hooks::gpu);
}

std::vector<std::unique_ptr<Analysis>> Profiler::event_analyses(pid_t keeper) const {
  using enum ProfilerConfig::CpuSampling;
  std::vector<std::unique_ptr<Analysis>> analyses;
  if (config_.cpu != off)
    analyses.push_back(std::make_unique<CpuAnalysis>(*control_, keeper, config_.cpu == every_tick,
                                                     config_.splits_by_process));
  return analyses;
}

void Profiler::prepare(pid_t keeper) {
  tracer_.start_trace();
  if (!kept_files_) kept_files_ = std::make_unique<KeptFiles>(folder_.path());
  if (config_.requires_all_traced) untraced_watch_.emplace(keeper);
  if (config_.corrects_gpu_peak) spike_watch_.emplace(folder_.path());
  if (!host_memory_) return;
  host_memory_->prepare();
  host_memory_->follow_phases(keeper);
  events_.emplace((*control_)->events, event_analyses(keeper));
}

void Profiler::report(const FinishedRun& run, Result& result) {
  if (run.end.has_survivors) folder_.keep_libraries();
  if (spike_watch_) spike_watch_->correct_gpu_peak(result, run.start.monotonic_seconds);
  StackReader stacks(folder_.path(), kept_files_.get(), config_.own_code);
  if (host_memory_) host_memory_->report(result, stacks);
  if (events_ && config_.host != ProfilerConfig::Host::leaks) events_->report(result, stacks);
  tracer_.explain(result, stacks, config_.reports_gpu_leaks,
                  {.start_nanoseconds = std::int64_t(run.start.monotonic_seconds * 1e9),
                   .explains_the_peak = config_.host == ProfilerConfig::Host::peak,
                   .judges_growth = config_.reports_gpu_growth,
                   .judges_growth_if_traced = config_.host == ProfilerConfig::Host::leaks,
                   .untraced_process = untraced_watch_ ? untraced_watch_->stop() : std::nullopt});
  if (is_nvtx_taken())
    warn_once(result, "NVTX's ranges are not phases, as NVTX_INJECTION64_PATH is set");
}

}  // namespace hiwater
