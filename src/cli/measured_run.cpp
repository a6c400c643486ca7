#include "cli/measured_run.hpp"

#include <fmt/core.h>

#include "base/escape.hpp"
#include "cli/args/output.hpp"
#include "cli/command.hpp"
#include "cli/job_rank.hpp"
#include "cli/new_record.hpp"
#include "measure/command_run.hpp"
#include "measure/gpu/observer.hpp"
#include "measure/run_series.hpp"
#include "probe/gpu/visible_list.hpp"
#include "report/text/leaks.hpp"
#include "report/text/summary.hpp"
#include "term/progress.hpp"
#include "trace/tracer.hpp"

namespace hiwater {
namespace {

/// Everything that can be wrong with the options is found in making one, before the command runs.
class MeasuredRun {
 public:
  MeasuredRun(const Arguments& arguments, Tracing tracing)
      : arguments_(arguments),
        command_{arguments.operands(), arguments.duration("timeout")},
        runs_(arguments.count("runs", 1).value_or(1)),
        warmups_(arguments.count("warmup", 0).value_or(0)),
        params_(params_in(arguments)),
        outlets_(arguments),
        observation_{.interval_seconds = arguments.duration("interval")} {
    if (command_.arguments.empty())
      throw Error("no command to measure", "for example: hiwater run -- make -j2");
    if (tracing == Tracing::on) {
      Suppressions suppressions;
      for (const std::string& path : arguments.all("suppressions")) suppressions.add_file(path);
      tracer_ = std::make_shared<Tracer>(command_.arguments.front(), suppressions);
      command_.environment = tracer_->environment();
    }
    launcher_.emplace(std::vector{command_});

    const std::string gpu_choice = arguments.text("gpu").value_or("");
    const GpuSurvey survey = gpu_choice == "none" ? GpuSurvey{} : survey_gpus_patiently();
    observation_.gpus = choose_gpus(survey, gpu_choice);
    if (gpu_choice.empty()) warnings_ = survey.warnings;
    if (const auto path = arguments.text("timeline"))
      observation_.log = std::make_shared<SampleLog>(*path);
    // Before the command, which may well change the checkout.
    if (outlets_.any()) record_ = new_record(survey.all);
    if (arguments.has("job")) rank_.emplace(arguments, with_slices_for_parents(survey.all));
  }

  int run(const Gate& gate) {
    std::optional<Result> result = run_series();
    const bool cut_short = !result || result->command->runs.total() < runs_;
    const int status = result ? report(std::move(*result), gate) : exit_status::fine;
    const auto stop = interruption();
    return stop && cut_short && status == exit_status::fine ? 128 + stop->signal : status;
  }

  std::optional<Interruption> interruption() { return launcher_->interruption(); }

 private:
  Result run_once(const Observation& observation) {
    Collectors collectors = standard_collectors(observation);
    if (tracer_) collectors.push_back(tracer_);
    return measure_run(*launcher_, collectors);
  }

  /// Empty if an interruption came before the first run.
  std::optional<Result> run_series() {
    RunSeries series;
    ProgressBar progress(arguments_.has("quiet") ? 0 : warmups_ + runs_);
    int counted_runs = 0;
    for (int step = 0; step < warmups_ + runs_ && !interruption(); ++step) {
      const bool warming = step < warmups_;
      progress.show(step, warming ? fmt::format("warm-up {}/{}", step + 1, warmups_)
                                  : fmt::format("run {}/{}", counted_runs + 1, runs_));
      if (observation_.log && !warming) observation_.log->start_run(counted_runs + 1);
      Result run = run_once(warming ? Observation{} : observation_);
      const bool cannot_start = !run.command->has_started;
      if (warming && !cannot_start) continue;
      series.add(std::move(run));
      ++counted_runs;
      if (cannot_start) break;
    }
    return counted_runs > 0 ? std::optional(series.result()) : std::nullopt;
  }

  int report(Result measured, const Gate& gate) {
    Result& result = record_.results.emplace_back(std::move(measured));
    result.name = arguments_.text("name").value_or(shell_quoted(result.command->arguments));
    result.params = params_;
    if (observation_.log && !observation_.log->failure().empty())
      warnings_.push_back(observation_.log->failure());
    result.warnings.insert(result.warnings.end(), warnings_.begin(), warnings_.end());

    const Terminal terminal = Terminal::of(STDERR_FILENO);
    if (!arguments_.has("quiet") && !rank_) {
      tell((terminal.interactive ? "\n" : "") + summary_of(result, terminal));
      if (result.allocations) tell(summary_of(*result.allocations, terminal));
    }
    const int verdict = gate(result, terminal);
    const bool left_its_file = !rank_ || rank_->finish(result);
    const bool delivered = outlets_.send(record_) && left_its_file;
    if (result.command->exit_status != 0) return result.command->exit_status;
    return delivered ? verdict : exit_status::own_failure;
  }

  const Arguments& arguments_;
  CommandLine command_;
  int runs_;
  int warmups_;
  Params params_;
  RecordOutlets outlets_;
  std::shared_ptr<Tracer> tracer_;
  std::optional<Launcher> launcher_;
  std::optional<JobRank> rank_;
  Observation observation_;
  std::vector<std::string> warnings_;
  Record record_;
};

}  // namespace

int run_and_report(const Arguments& arguments, Tracing tracing, const Gate& gate) {
  auto measured = std::make_unique<MeasuredRun>(arguments, tracing);
  int status = exit_status::own_failure;
  try {
    status = measured->run(gate);
  } catch (const Error& error) {
    tell(error);
  }
  const auto interruption = measured->interruption();
  measured.reset();
  if (interruption && status == 128 + interruption->signal) die_if_ctrl_c(*interruption);
  return status;
}

}  // namespace hiwater
