#include "measure/command_run.hpp"

#include <fmt/core.h>
#include <sys/wait.h>

#include <algorithm>
#include <cstring>
#include <system_error>

#include "base/clock.hpp"
#include "base/escape.hpp"
#include "base/text.hpp"
#include "measure/gpu/observer.hpp"
#include "measure/host/observer.hpp"

namespace hiwater {
namespace {

void describe_ending(Result& result, const CommandLine& command, const CommandStart& start,
                     const CommandEnd& end) {
  CommandDetails& details = *result.command;
  details.exit_status = WEXITSTATUS(end.wait_status);
  if (start.exec_errno != 0) {
    result.message =
        fmt::format("cannot run '{}': {}", command.arguments.front(),
                    start.exec_errno == ENOENT ? "command not found"
                                               : std::generic_category().message(start.exec_errno));
  } else if (end.timed_out) {
    details.exit_status = 124;
    result.message = fmt::format("timed out after {}", format_seconds(*command.timeout_seconds));
  } else if (WIFSIGNALED(end.wait_status)) {
    const int signal = WTERMSIG(end.wait_status);
    details.exit_status = 128 + signal;
    result.message = fmt::format("killed by signal {} ({})", signal, ::strsignal(signal));
  } else if (details.exit_status != 0) {
    result.message = fmt::format("exit status {}", details.exit_status);
  }
  result.status = details.exit_status == 0 ? Status::ok : Status::failed;
  ++(end.timed_out              ? details.runs.timed_out
     : details.exit_status != 0 ? details.runs.failed
                                : details.runs.succeeded);
}

void warn_of_work_elsewhere(Result& result, const HostSampler& sampler,
                            const std::string& program) {
  if (const auto survivors = sampler.living(); !survivors.empty()) {
    std::vector<std::string> named;
    for (const ProcessShare& process : survivors) {
      named.push_back(named.size() < 3 ? fmt::format("{} (pid {})", process.name, process.pid)
                                       : "…");
      if (named.size() == 4) break;
    }
    result.warnings.push_back(fmt::format("{} still running after the command: {}",
                                          counted(survivors.size(), "descendant"),
                                          join(named, ", ")));
  }
  std::set<std::string> clients = sampler.delegating_clients();
  if (delegates_its_work(program)) clients.insert(program);
  for (const std::string& client : clients) {
    result.warnings.push_back(fmt::format(
        "{} hands its work to a daemon outside this process tree, so that work's memory and CPU "
        "time are not counted; run hiwater where the work runs",
        client));
  }
}

/// The peak may rest on what the kernel told at the end, and so be higher than every sample.
std::vector<TimelinePoint> with_peak(std::vector<TimelinePoint> points, TimelinePoint peak) {
  const auto reaches = [&](const TimelinePoint& point) { return point.bytes >= peak.bytes; };
  if (std::any_of(points.begin(), points.end(), reaches)) return points;
  const auto is_later = [&](const TimelinePoint& point) { return point.seconds > peak.seconds; };
  points.insert(std::find_if(points.begin(), points.end(), is_later), peak);
  return points;
}

std::vector<Metric> host_metrics(const CommandEnd& end, HostSampler& sampler) {
  const double cpu_seconds = end.reaped_cpu_seconds + sampler.unreaped_cpu_seconds();
  Metric memory{metric::host_peak, unit::bytes, static_cast<double>(sampler.ledger().peak()),
                scope::process, "resident pages of the process tree, each counted once"};
  if (!path_exists("/proc/self/status")) {
    memory.incomplete = "/proc is not mounted, so this is the largest process alone";
  }
  return {{metric::time, unit::seconds, end.wall_seconds, scope::process, "monotonic clock"},
          {metric::cpu_time, unit::seconds, cpu_seconds, scope::process, "user plus system"},
          memory};
}

}  // namespace

Result measure_run(Launcher& launcher, const Observation& observation, std::size_t which) {
  const CommandLine& command = launcher.command(which);
  const std::shared_ptr<SampleLog>& log = observation.log;
  const pid_t keeper = launcher.new_keeper(which);
  GpuObserver gpus(observation.gpus, keeper, RootAge::not_started, observation.interval_seconds,
                   [log](double seconds, std::optional<Bytes> bytes) {
                     if (log) log->gpu(seconds, bytes);
                   });
  const CommandStart start = launcher.start();
  HostObserver host(HostSampler(keeper, HostSampler::Root::left_out), start.monotonic_seconds,
                    observation.interval_seconds, [&](double seconds, Bytes bytes) {
                      if (log) log->host(seconds, bytes);
                    });
  gpus.start(start.monotonic_seconds);
  const CommandEnd end = launcher.wait();
  host.stop();

  Result result{.command = CommandDetails{}};
  for (const std::string& argument : command.arguments)
    result.command->arguments.push_back(without_passwords(argument));
  result.command->start_unix_time =
      unix_seconds() - (monotonic_seconds() - start.monotonic_seconds);
  GpuFigures gpu = gpus.stop(result.warnings);
  describe_ending(result, command, start, end);

  const std::string program = file_name(command.arguments.front());
  HostLedger& ledger = host.sampler().ledger();
  const Bytes sampled_peak = ledger.peak();
  ledger.close(end.largest_process_bytes, {start.pid, program});
  if (log && ledger.peak() > sampled_peak) log->host(end.wall_seconds, ledger.peak());

  result.metrics = host_metrics(end, host.sampler());
  result.metrics.insert(result.metrics.end(), gpu.metrics.begin(), gpu.metrics.end());
  if (start.exec_errno != 0) {
    const Unavailable never_ran{Unavailable::Cause::not_measured, "the command did not start"};
    for (Metric& metric : result.metrics) metric = {metric.name, metric.unit, never_ran};
    return result;
  }
  result.devices = std::move(gpu.devices);
  result.command->host_processes = ledger.processes_at_peak();
  result.command->gpu_processes = std::move(gpu.processes);
  result.command->host_timeline = with_peak(
      host.timeline().points(), {std::min(ledger.peak_seconds(), end.wall_seconds), ledger.peak()});
  result.command->gpu_timeline = std::move(gpu.timeline);
  result.command->process_timelines = host.largest().timelines();
  warn_of_work_elsewhere(result, host.sampler(), program);
  return result;
}

}  // namespace hiwater
