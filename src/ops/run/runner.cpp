#include "ops/run/runner.hpp"

#include <fmt/format.h>

#include "measure/command_run.hpp"
#include "measure/run_series.hpp"
#include "probe/gpu/visible_list.hpp"

namespace hiwater {
namespace {

std::optional<double> where_to_stop(const RunOptions& options, std::string_view name) {
  std::optional<double> least;
  for (const Limit& limit : options.limits) {
    if (options.stops_at_limit && limit.metric == name)
      least = std::min(limit.most, least.value_or(limit.most));
  }
  constexpr double for_the_profiler = 16 * mib;  // The verdict leaves its memory out.
  if (least && options.explains && name == metric::host_peak) *least += for_the_profiler;
  return least;
}

}  // namespace

Runner::Runner(const RunOptions& options, const Feedback& feedback)
    : options_(options),
      feedback_(feedback),
      injection_(Injection::for_run(options)),
      gpus_(find_and_choose_gpus(options.gpus)) {
  if (options.sample_log_path) log_ = std::make_shared<SampleLog>(*options.sample_log_path);
  if (options.job_folder)
    rank_ = std::make_shared<JobRank>(*options.job_folder, with_slices_for_parents(gpus_.all), log_,
                                      feedback);
  if (options.warmups + options.runs > 1 || !options.scans.empty() || options.output_path)
    input_.emplace(options.command);
  std::shared_ptr<SampleSink> sink = rank_ ? std::shared_ptr<SampleSink>(rank_) : log_;
  if (options.stops_at_limit) {
    sink = watch_ = std::make_shared<LimitWatch>(
        LimitWatch::Most{where_to_stop(options, metric::host_peak),
                         where_to_stop(options, metric::gpu_peak)},
        [this] { launcher_.kill(0); }, sink);
  }
  const auto collectors_for = [&](Observation observation) {
    if (!injection_) return standard_collectors(observation);
    observation.listener = injection_->listener();
    return standard_collectors(observation, {injection_});
  };
  for_measuring_ = collectors_for({.gpus = gpus_.chosen,
                                   .interval_seconds = options.interval_seconds,
                                   .log = sink,
                                   .hidden_gpus = gpus_.hidden});
  // A first run may be the one that runs out of memory.
  for_warming_ = watch_ ? for_measuring_ : collectors_for({});
}

Result Runner::run_once(const CommandLine& command, bool is_warming) {
  if (std::exchange(has_run_, true) && input_) input_->restore();
  if (watch_) watch_->rearm();
  Result run = measure_run(launcher_, command, is_warming ? for_warming_ : for_measuring_);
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
                   injection_ ? injection_->environment() : std::vector<std::string>(),
                   !output.empty(),
                   output,
                   output};
  line.ends_with_us = line.is_silent;
  line.keeps_input = has_input_waiting();
  if (const auto most = where_to_stop(options_, metric::time))
    line.timeout_seconds = std::min(*most, line.timeout_seconds.value_or(*most));

  const int warmups = options_.warmups;
  const int steps = warmups + options_.runs;
  RunSeries series;
  int counted_runs = 0;
  for (int step = 0; step < steps && !interruption(); ++step) {
    const bool is_warming = step < warmups;
    feedback_.progress({step, steps,
                        is_warming ? fmt::format("warm-up {}/{}", step + 1, warmups)
                                   : fmt::format("run {}/{}", counted_runs + 1, options_.runs)});
    if (log_ && !is_warming) log_->start_run(counted_runs + 1);
    Result run = run_once(line, is_warming);
    const bool is_last = !run.command->has_started || run.command->was_stopped;
    if (is_warming && !is_last) continue;
    // Runs that kept the limit must not speak for one that did not.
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

void Runner::leave_in_job(Result& result) {
  if (rank_) rank_->finish(result);
}

}  // namespace hiwater
