#include <fmt/core.h>

#include <csignal>

#include "base/escape.hpp"
#include "base/write_file.hpp"
#include "cli/command.hpp"
#include "cli/new_record.hpp"
#include "cli/output.hpp"
#include "judge/limit.hpp"
#include "measure/command_run.hpp"
#include "measure/gpu_observer.hpp"
#include "measure/run_series.hpp"
#include "record/record_json.hpp"
#include "report/progress.hpp"
#include "report/summary.hpp"

namespace hiwater {
namespace {

struct RunPlan {
  CommandLine command;
  int runs;
  int warmups;
  std::vector<Limit> limits;
  std::map<std::string, std::string> params;
};

RunPlan plan_from(const Arguments& arguments) {
  if (arguments.operands().empty()) {
    throw Error("no command to measure", "for example: hiwater run -- make -j2");
  }
  RunPlan plan{{arguments.operands(), arguments.duration("timeout")},
               arguments.count("runs", 1).value_or(1),
               arguments.count("warmup", 0).value_or(0),
               {},
               params_in(arguments)};
  for (const std::string& limit : arguments.all("limit")) plan.limits.push_back(parse_limit(limit));
  if (const auto path = arguments.text("json")) require_writable(*path);
  return plan;
}

/// Empty if an interruption came before the first run.
std::optional<Result> run_series(Launcher& launcher, const RunPlan& plan,
                                 const Observation& observation) {
  RunSeries series;
  ProgressBar progress(plan.warmups + plan.runs);
  int counted_runs = 0;
  for (int step = 0; step < plan.warmups + plan.runs && !launcher.interruption(); ++step) {
    const bool warming = step < plan.warmups;
    progress.show(step, warming ? fmt::format("warm-up {}/{}", step + 1, plan.warmups)
                                : fmt::format("run {}/{}", counted_runs + 1, plan.runs));
    if (observation.log && !warming) observation.log->start_run(counted_runs + 1);
    Result run = measure_run(launcher, plan.command, warming ? Observation{} : observation);
    const bool cannot_start = !run.metrics.front().value;
    if (warming && !cannot_start) continue;
    series.add(std::move(run));
    ++counted_runs;
    if (cannot_start) break;
  }
  return counted_runs > 0 ? std::optional(series.result()) : std::nullopt;
}

int judge_limits(const std::vector<Limit>& limits, const Result& result, const Terminal& terminal) {
  int status = exit_status::fine;
  for (const Limit& limit : limits) {
    const LimitVerdict verdict = judge_limit(limit, result);
    tell(summary_of(verdict, terminal));
    if (verdict.outcome == LimitVerdict::Outcome::exceeded) status = exit_status::gate_failed;
    if (verdict.outcome == LimitVerdict::Outcome::unknown && status == exit_status::fine) {
      status = exit_status::could_not_tell;
    }
  }
  return status;
}

/// A shell leaves its loop on Ctrl-C only if the program died of it; an exit status is not enough.
void die_of_ctrl_c_too(int status, const std::optional<Interruption>& interruption) {
  if (status != 128 + SIGINT || !interruption || !interruption->from_terminal) return;
  sigset_t interrupt;
  ::sigemptyset(&interrupt);
  ::sigaddset(&interrupt, SIGINT);
  ::pthread_sigmask(SIG_UNBLOCK, &interrupt, nullptr);
  std::raise(SIGINT);
}

int report(const Arguments& arguments, const RunPlan& plan, Record record) {
  const Result& result = record.results.front();
  const Terminal terminal = Terminal::of(STDERR_FILENO);
  tell((terminal.interactive ? "\n" : "") + summary_of(result, terminal));
  const int gates = judge_limits(plan.limits, result, terminal);
  const auto json_path = arguments.text("json");
  const bool delivered = !json_path || deliver(*json_path, to_json(record));
  if (result.command->exit_status != 0) return result.command->exit_status;
  return delivered ? gates : exit_status::own_failure;
}

int run(const Arguments& arguments) {
  const RunPlan plan = plan_from(arguments);
  Observation observation{.interval_seconds = arguments.duration("interval")};
  Launcher launcher(plan.command);

  const std::string gpu_choice = arguments.text("gpu").value_or("");
  const GpuSurvey survey = gpu_choice == "none" ? GpuSurvey{} : survey_gpus_patiently();
  observation.gpus = choose_gpus(survey, gpu_choice);
  if (const auto path = arguments.text("timeline"))
    observation.log = std::make_shared<SampleLog>(*path);
  // Before the command, which may well change the checkout.
  Record record = arguments.has("json") ? new_record(survey.all) : Record{};

  int status = exit_status::fine;
  bool cut_short = true;
  try {
    if (std::optional<Result> result = run_series(launcher, plan, observation)) {
      cut_short = result->command->runs.total() < plan.runs;
      result->name = arguments.text("name").value_or(shell_quoted(plan.command.arguments));
      result->params = plan.params;
      for (const std::string& warning :
           gpu_choice.empty() ? survey.warnings : std::vector<std::string>()) {
        result->warnings.push_back(warning);
      }
      if (observation.log && !observation.log->failure().empty()) {
        result->warnings.push_back(observation.log->failure());
      }
      record.results.push_back(std::move(*result));
      status = report(arguments, plan, std::move(record));
    }
  } catch (const Error& error) {
    tell(error);
    return exit_status::own_failure;
  }
  const auto interruption = launcher.interruption();
  if (interruption && cut_short && status == exit_status::fine) status = 128 + interruption->signal;
  die_of_ctrl_c_too(status, interruption);
  return status;
}

}  // namespace

Command run_command() {
  return {"run",
          "[OPTION]… [--] PROGRAM [ARGUMENT]…",
          "measure a command's time and peak memory",
          Operands::command,
          {{"name", "NAME", "what to call the result; the command line by default"},
           {"param", "KEY=VALUE", "a parameter to keep with the result; may be repeated"},
           {"runs", "N", "run N times, and give medians"},
           {"warmup", "N", "run N times first, unmeasured"},
           {"timeout", "DURATION", "end the whole process tree after this long, and exit 124"},
           {"limit", "METRIC=VALUE", "exit 1 if it is exceeded, 3 if unknown; may be repeated"},
           {"interval", "DURATION", "sample this often, in place of the adaptive pace"},
           gpu_option,
           json_option,
           {"timeline", "FILE", "write every sample as CSV, as it comes"}},
          run};
}

}  // namespace hiwater
