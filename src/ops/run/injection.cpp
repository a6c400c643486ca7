#include "ops/run/injection.hpp"

#include <algorithm>

namespace hiwater {
namespace {

Suppressions suppressions_in(const std::vector<std::string>& paths) {
  Suppressions suppressions;
  for (const std::string& path : paths) suppressions.add_file(path);
  return suppressions;
}

bool has_limit_on(const RunOptions& options, std::string_view name) {
  return std::ranges::find(options.limits, name, &Limit::metric) != options.limits.end();
}

bool asks_for_traced_figures(const RunOptions& options) {
  return options.traces || has_limit_on(options, metric::allocator_peak) ||
         has_limit_on(options, metric::gpu_piled_up);
}

}  // namespace

std::shared_ptr<Injection> Injection::for_run(const RunOptions& options) {
  // A limit on the GPU peak needs tracing, because polling the driver misses short spikes.
  const bool is_needed = options.explains || asks_for_traced_figures(options) ||
                         has_limit_on(options, metric::gpu_peak);
  return is_needed ? std::make_shared<Injection>(options) : nullptr;
}

Injection::Injection(const RunOptions& options)
    : options_(options),
      suppressions_(suppressions_in(options.suppression_files)),
      tracer_(folder_, options.command.at(0), suppressions_) {
  if (!options.explains) return;
  profiler_ = std::make_shared<HostProfiler>(folder_);
  if (options.leak_tolerance_bytes) {
    profiler_->measure_leaks(suppressions_);
  } else {
    profiler_->sample_cpu_time(options.samples_every_tick);
  }
}

std::vector<std::string> Injection::environment() const {
  return tracer_.environment(profiler_ ? profiler_->add_libraries() : std::vector<std::string>());
}

void Injection::prepare(pid_t keeper) {
  tracer_.start_trace();
  if (asks_for_traced_figures(options_)) untraced_watch_.emplace(keeper);
  if (has_limit_on(options_, metric::gpu_peak)) spike_watch_.emplace(folder_.path());
  if (profiler_) profiler_->prepare();
}

void Injection::report(const FinishedRun& run, Result& result) {
  if (run.end.has_survivors) folder_.keep_libraries();
  if (spike_watch_) spike_watch_->correct_gpu_peak(result, run.start.monotonic_seconds);
  StackReader stacks(folder_.path());
  if (profiler_) profiler_->explain(result, stacks);
  tracer_.explain(
      result, stacks, options_.traces,
      {.start_nanoseconds = std::int64_t(run.start.monotonic_seconds * 1e9),
       .explains_the_peak = options_.explains && !options_.leak_tolerance_bytes,
       .judges_growth = options_.fails_on_growth || has_limit_on(options_, metric::gpu_piled_up),
       .untraced_process = untraced_watch_ ? untraced_watch_->stop() : std::nullopt});
}

}  // namespace hiwater
