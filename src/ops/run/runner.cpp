#include "ops/run/runner.hpp"

#include <fmt/format.h>

#include "measure/command_run.hpp"
#include "measure/run_series.hpp"
#include "probe/gpu/visible_list.hpp"

namespace hiwater {
namespace {

/// The value of the metric `name` at which a run is killed: its tightest limit, if runs stop there.
std::optional<double> kill_threshold(const RunOptions& options, std::string_view name) {
  std::optional<double> tightest;
  for (const Limit& limit : options.limits) {
    if (options.stops_at_limit && limit.metric == name)
      tightest = std::min(limit.max_value, tightest.value_or(limit.max_value));
  }
  // The verdict excludes the profiler's memory.
  constexpr double profiler_overhead_bytes = 16 * mib;
  if (tightest && options.explains && name == metric::host_peak)
    *tightest += profiler_overhead_bytes;
  return tightest;
}

/// Null if the options need neither tracing nor profiling.
std::shared_ptr<Profiler> profiler_for(const RunOptions& options) {
  const auto has_limit_on = [&](std::string_view name) {
    return std::ranges::find(options.limits, name, &Limit::metric) != options.limits.end();
  };
  ProfilerConfig config{
      .splits_by_process = options.splits_by_process,
      .reports_gpu_leaks = options.traces,
      .reports_gpu_growth = options.fails_on_growth || has_limit_on(metric::gpu_piled_up),
      .corrects_gpu_peak = has_limit_on(metric::gpu_peak),
      .requires_all_traced = options.traces || has_limit_on(metric::allocator_peak) ||
                             has_limit_on(metric::gpu_piled_up),
      .suppression_files = options.suppression_files,
      .own_code = {options.own_patterns, options.not_own_patterns}};
  if (options.judges_host_leaks()) {
    config.host = ProfilerConfig::Host::leaks;
    config.cpu = ProfilerConfig::CpuSampling::usual;  // Its stacks show when Python begins to exit.
  } else if (options.explains) {
    config.host = ProfilerConfig::Host::peak;
    config.cpu = ProfilerConfig::CpuSampling::usual;
  } else if (!config.requires_all_traced && !config.corrects_gpu_peak) {
    return nullptr;
  }
  return std::make_shared<Profiler>(options.command.at(0), std::move(config));
}

}  // namespace

Runner::Runner(const RunOptions& options, const Feedback& feedback)
    : options_(options),
      feedback_(feedback),
      profiler_(profiler_for(options)),
      gpus_(find_and_choose_gpus(options.gpus)) {
  if (options.sample_log_path) log_ = std::make_shared<SampleLog>(*options.sample_log_path);
  if (options.job_folder)
    rank_ = std::make_shared<JobRank>(*options.job_folder, expand_into_slices(gpus_.all), log_,
                                      feedback);
  if (options.warmups + options.runs > 1 || !options.scans.empty() || options.output_path)
    input_.emplace(options.command);
  std::shared_ptr<SampleSink> sink = rank_ ? std::shared_ptr<SampleSink>(rank_) : log_;
  if (options.stops_at_limit) {
    sink = watch_ = std::make_shared<LimitWatch>(
        LimitWatch::MaxBytes{kill_threshold(options, metric::host_peak),
                             kill_threshold(options, metric::gpu_peak)},
        [this] { launcher_.kill(0); }, sink);
  }
  const auto collectors_for = [&](Observation observation) {
    if (!profiler_) return standard_collectors(observation);
    observation.listener = profiler_->listener();
    return standard_collectors(observation, {profiler_});
  };
  run_collectors_ = collectors_for({.gpus = gpus_.chosen,
                                    .interval_seconds = options.interval_seconds,
                                    .log = sink,
                                    .hidden_gpus = gpus_.hidden});
  // Limits are enforced during warm-up too, since a warm-up run can run out of memory.
  warmup_collectors_ = watch_ ? run_collectors_ : collectors_for({});
}

Result Runner::run_once(const CommandLine& command, bool is_warmup) {
  if (std::exchange(has_run_, true) && input_) input_->restore();
  if (watch_) watch_->rearm();
  Result run = measure_run(launcher_, command, is_warmup ? warmup_collectors_ : run_collectors_);
  CommandDetails& details = run.command.value();
  if (details.runs.timed_out > 0 && command.timeout_seconds != options_.timeout_seconds) {
    details.was_stopped = true;
    run.message = "stopped at its limit";
  }
  return run;
}

std::optional<Result> Runner::measure(const std::vector<std::string>& command) {
  const std::string output = options_.output_path.value_or("");
  CommandLine line{command,
                   options_.timeout_seconds,
                   profiler_ ? profiler_->environment() : std::vector<std::string>(),
                   !output.empty(),
                   output,
                   output};
  line.stop_on_interrupt = line.is_silent;
  line.inherits_stdin = true;
  if (const auto time_limit = kill_threshold(options_, metric::time))
    line.timeout_seconds = std::min(*time_limit, line.timeout_seconds.value_or(*time_limit));

  const int warmups = options_.warmups;
  const int steps = warmups + options_.runs;
  RunSeries series;
  int counted_runs = 0;
  for (int step = 0; step < steps && !interruption(); ++step) {
    const bool is_warmup = step < warmups;
    feedback_.progress({step, steps,
                        is_warmup ? fmt::format("warm-up {}/{}", step + 1, warmups)
                                  : fmt::format("run {}/{}", counted_runs + 1, options_.runs)});
    if (log_ && !is_warmup) log_->start_run(counted_runs + 1);
    Result run = run_once(line, is_warmup);
    const bool is_last = !run.command->has_started || run.command->was_stopped;
    if (is_warmup && !is_last) continue;
    // Drop the earlier runs, so that they do not mask the run that exceeded the limit.
    if (run.command->was_stopped) series = {};
    series.add(std::move(run));
    ++counted_runs;
    if (is_last) break;
  }
  if (counted_runs == 0) return std::nullopt;
  Result result = series.result();
  result.warnings.insert(result.warnings.end(), gpus_.warnings.begin(), gpus_.warnings.end());
  if (log_ && !log_->failure().empty()) result.warnings.emplace_back(log_->failure());
  return result;
}

void Runner::write_rank_result(Result& result) {
  if (rank_) rank_->finish(result);
}

}  // namespace hiwater
