#include "measure/host/collector.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/files/read_file.hpp"
#include "base/text/text.hpp"
#include "probe/host/cpu_pressure.hpp"
#include "probe/host/memory_limit.hpp"

namespace hiwater {
namespace {

/// Warns of surviving descendants and of delegating clients. Returns whether there is such a
/// client.
bool warn_of_work_elsewhere(Result& result, const HostSampler& sampler,
                            const std::string& program) {
  if (const auto survivors = sampler.live_processes(); !survivors.empty()) {
    std::vector<std::string> named;
    for (const ProcessShare& process : survivors) {
      named.push_back(named.size() < 3 ? fmt::format("{} (pid {})", process.name, process.pid)
                                       : "…");
      if (named.size() == 4) break;
    }
    result.warnings.emplace_back(
        counted(survivors.size(), "descendant") + " still running after the command",
        join(named, ", "));
  }
  std::set<std::string> clients = sampler.delegating_clients();
  if (delegates_its_work(program)) clients.insert(program);
  for (const std::string& client : clients) {
    result.warnings.emplace_back(fmt::format(
        "{} hands its work to a daemon outside this process tree, so that work's memory and CPU "
        "time are not counted; run hiwater where the work runs",
        client));
  }
  return !clients.empty();
}

/// Warns of an OOM kill during the run, which the kernel counts for the whole machine. A failed
/// allocation leaves no trace, so a ulimit is only mentioned as a possible cause.
void warn_of_memory_limits(Result& result, const CommandEnd& end,
                           std::optional<std::int64_t> oom_kills_before) {
  if (oom_kills_before && out_of_memory_kills() > oom_kills_before) {
    const auto limit = reached_cgroup_limit();
    const std::string where = limit ? fmt::format("at the limit of {} of the cgroup {}",
                                                  format_bytes(limit->bytes), limit->cgroup)
                                    : "and no cgroup of ours has reached a limit";
    result.warnings.emplace_back(out_of_memory_warning,
                                 "the kernel killed a process during the run, " + where);
  }
  for (const auto& [bytes, what] :
       {std::pair{end.address_space_limit, "its address space (ulimit -v)"},
        std::pair{end.data_limit, "its data (ulimit -d)"}}) {
    if (bytes > 0)
      result.warnings.emplace_back(fmt::format(
          "the command may have run out of memory: {} was limited to {}, resident or not", what,
          format_bytes(bytes)));
  }
}

/// An upper bound on how long the command waited for a core. Pressure stall information (PSI) tells
/// only how long some task waited, as a mean over the busy cores. The command cannot have waited
/// while it ran, nor for many times its own CPU time.
double max_core_wait_seconds(double wall_seconds, double cpu_seconds,
                             std::optional<double> pressure_before) {
  constexpr double max_tasks_per_core = 8;
  constexpr double busy_fraction = 0.1;
  const std::optional<double> pressure = seconds_of_cpu_pressure();
  if (!pressure || !pressure_before || *pressure - *pressure_before < busy_fraction * wall_seconds)
    return 0;
  return std::max(std::min({2 * (*pressure - *pressure_before), wall_seconds - cpu_seconds,
                            max_tasks_per_core * cpu_seconds}),
                  0.0);
}

}  // namespace

void HostCollector::prepare(pid_t keeper) {
  keeper_ = keeper;
  oom_kills_before_ = out_of_memory_kills();
  pressure_before_ = seconds_of_cpu_pressure();
}

void HostCollector::start(const CommandStart& start) {
  HostSampler sampler(keeper_, HostSampler::Root::left_out, interval_seconds_);
  // Phases come first: the other listener may be slow, and a process may be blocked at a boundary.
  std::vector<HostListener*> listeners{phases_.get()};
  if (listener_) listeners.push_back(listener_.get());
  observer_.emplace(
      std::move(sampler), start.monotonic_seconds,
      [this](double seconds, Bytes bytes) {
        if (log_) log_->host(seconds, bytes);
      },
      std::move(listeners));
}

void HostCollector::report(const FinishedRun& run, Result& result) {
  const std::string program = file_name(run.command.arguments.front());
  HostSampler& sampler = observer_->sampler();
  HostLedger& ledger = sampler.ledger();
  const Bytes sampled_peak = ledger.peak();
  ledger.close(run.end.largest_process_bytes, {run.start.pid, program});
  if (log_ && ledger.peak() > sampled_peak) log_->host(run.end.wall_seconds, ledger.peak());

  Figure peak = sampler.peak();
  peak.mark_lower_bound(observer_->take_failure().value_or(""));
  const std::optional<double> discarded = sampler.discarded_cpu_seconds();
  Figure cpu_time =
      run.end.reaped_cpu_seconds + sampler.unreaped_cpu_seconds() + discarded.value_or(0);
  if (discarded)
    cpu_time.mark_lower_bound(
        "a process ignores SIGCHLD, so the CPU time of its children is known only up to their last "
        "sample");
  result.command->core_wait_seconds =
      max_core_wait_seconds(run.end.wall_seconds, cpu_time.face_value(), pressure_before_);
  constexpr double shutdown_seconds = 0.1;
  const bool has_background_work =
      sampler.has_work_ahead(run.end.wall_seconds + shutdown_seconds) ||
      run.end.straggling_seconds > std::max(run.end.wall_seconds, shutdown_seconds);
  if (warn_of_work_elsewhere(result, sampler, program) || has_background_work) {
    peak.mark_lower_bound(work_outside_tree_reason);
    cpu_time.mark_lower_bound(work_outside_tree_reason);
  }
  for (Metric& time : result.metrics) {
    if (time.name == metric::time && has_background_work)
      time.figure.mark_lower_bound(work_outside_tree_reason);
  }
  result.metrics.push_back(
      new_metric(metric::cpu_time, cpu_time, scope::process, "user plus system"));
  result.metrics.push_back(new_metric(metric::host_peak, peak, scope::process,
                                      "resident pages of the process tree, each counted once"));
  result.timelines.push_back(
      {timeline::host,
       with_peak(observer_->timeline().points(),
                 {std::min(ledger.peak_seconds(), run.end.wall_seconds), ledger.peak()}),
       ledger.processes_at_peak(), observer_->largest().timelines()});
  if (result.status == Status::failed && !run.end.timed_out)
    warn_of_memory_limits(result, run.end, oom_kills_before_);
  observer_.reset();
}

}  // namespace hiwater
