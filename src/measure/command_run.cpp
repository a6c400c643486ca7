#include "measure/command_run.hpp"

#include <fmt/format.h>
#include <sys/wait.h>

#include <cstring>
#include <system_error>

#include "base/secrets/redaction.hpp"
#include "base/system/clock.hpp"
#include "measure/gpu/collector.hpp"
#include "measure/host/collector.hpp"

namespace hiwater {
namespace {

Result result_of(const FinishedRun& run) {
  const auto& [command, start, end] = run;
  Result result{
      .metrics = {new_metric(metric::time, end.wall_seconds, scope::process, "monotonic clock")}};
  CommandDetails& details = result.command.emplace(CommandDetails{});
  details.arguments = redacted_arguments(command.arguments);
  details.has_started = start.exec_errno == 0;
  details.start_unix_time = unix_seconds() - (monotonic_seconds() - start.monotonic_seconds);

  details.exit_status = WEXITSTATUS(end.wait_status);
  if (start.exec_errno != 0) {
    result.message =
        fmt::format("cannot run '{}': {}", command.arguments.front(),
                    start.exec_errno == ENOENT ? "command not found"
                                               : std::generic_category().message(start.exec_errno));
  } else if (end.was_stopped) {
    details.exit_status = 128 + SIGKILL;
    details.was_stopped = true;
    result.message = "stopped at its limit";
  } else if (end.timed_out) {
    details.exit_status = 124;  // As timeout(1) does.
    result.message = fmt::format("timed out after {}", format_seconds(*command.timeout_seconds));
  } else if (WIFSIGNALED(end.wait_status)) {
    const int signal = WTERMSIG(end.wait_status);
    details.exit_status = 128 + signal;
    result.message = fmt::format("killed by signal {} ({})", signal, ::strsignal(signal));
  } else if (details.exit_status != 0) {
    result.message = fmt::format("exit status {}", details.exit_status);
  }
  result.status = details.exit_status == 0 ? Status::ok : Status::failed;
  if (end.timed_out && !end.was_stopped) {
    details.runs.timed_out = 1;
  } else if (result.status == Status::failed) {
    details.runs.failed = 1;
  } else {
    details.runs.succeeded = 1;
  }
  return result;
}

/// If exec failed, the samples are of hiwater's own fork and not of the command.
void discard_figures(Result& result) {
  for (Metric& metric : result.metrics)
    metric = {metric.name, metric.unit, Unavailable{.detail = "the command did not start"}};
  result.devices.clear();
  result.timelines.clear();
  result.warnings.clear();
}

}  // namespace

Collectors standard_collectors(const Observation& observation, const Collectors& more) {
  const auto& [gpus, interval_seconds, log, listener, phases, hidden_gpus] = observation;
  Collectors all{std::make_shared<HostCollector>(interval_seconds, log, listener, phases),
                 std::make_shared<GpuCollector>(gpus, hidden_gpus, interval_seconds, log, phases)};
  all.insert(all.end(), more.begin(), more.end());
  all.push_back(phases);  // It must report after all other collectors.
  return all;
}

Result measure_run(Launcher& launcher, const CommandLine& command, const Collectors& collectors) {
  return std::move(measure_runs(launcher, {{command, collectors}}).front());
}

std::vector<Result> measure_runs(Launcher& launcher, const std::vector<PlannedRun>& plan) {
  for (std::size_t lane = 0; lane < plan.size(); ++lane) {
    const pid_t keeper = launcher.new_keeper(lane, plan[lane].command);
    for (const auto& collector : plan[lane].collectors) collector->prepare(keeper);
  }
  std::vector<FinishedRun> runs;
  for (std::size_t lane = 0; lane < plan.size(); ++lane) {
    runs.push_back({plan[lane].command, launcher.start(lane, plan[lane].core)});
    for (const auto& collector : plan[lane].collectors) collector->start(runs.back().start);
  }
  for (std::size_t ended = 0; ended < plan.size(); ++ended) {
    const auto [lane, end] = launcher.wait();
    runs[lane].end = end;
    for (const auto& collector : plan[lane].collectors) collector->stop();
  }

  std::vector<Result> results;
  for (std::size_t lane = 0; lane < plan.size(); ++lane) {
    Result& result = results.emplace_back(result_of(runs[lane]));
    for (const auto& collector : plan[lane].collectors) collector->report(runs[lane], result);
    if (!result.command->has_started) discard_figures(result);
  }
  return results;
}

}  // namespace hiwater
