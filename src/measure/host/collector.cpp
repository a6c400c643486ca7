#include "measure/host/collector.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/read_file.hpp"
#include "base/text.hpp"

namespace hiwater {
namespace {

void warn_of_work_elsewhere(Result& result, const HostSampler& sampler,
                            const std::string& program) {
  if (const auto survivors = sampler.living(); !survivors.empty()) {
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
}

/// The peak may rest on what the kernel told at the end, and so be higher than every sample.
std::vector<TimelinePoint> with_peak(std::vector<TimelinePoint> points, TimelinePoint peak) {
  const auto reaches = [&](const TimelinePoint& point) { return point.bytes >= peak.bytes; };
  if (std::any_of(points.begin(), points.end(), reaches)) return points;
  const auto is_later = [&](const TimelinePoint& point) { return point.seconds > peak.seconds; };
  points.insert(std::find_if(points.begin(), points.end(), is_later), peak);
  return points;
}

}  // namespace

void HostCollector::start(const CommandStart& start) {
  observer_.emplace(HostSampler(keeper_, HostSampler::Root::left_out), start.monotonic_seconds,
                    interval_seconds_, [this](double seconds, Bytes bytes) {
                      if (log_) log_->host(seconds, bytes);
                    });
}

void HostCollector::report(const FinishedRun& run, Result& result) {
  const std::string program = file_name(run.command.arguments.front());
  HostSampler& sampler = observer_->sampler();
  HostLedger& ledger = sampler.ledger();
  const Bytes sampled_peak = ledger.peak();
  ledger.close(run.end.largest_process_bytes, {run.start.pid, program});
  if (log_ && ledger.peak() > sampled_peak) log_->host(run.end.wall_seconds, ledger.peak());

  Figure peak = static_cast<double>(ledger.peak());
  if (!path_exists("/proc/self/status"))
    peak.mark_lower_bound("/proc is not mounted, so this is the largest process alone");
  peak.mark_lower_bound(observer_->take_failure().value_or(""));
  result.metrics.push_back(new_metric(metric::cpu_time,
                                      run.end.reaped_cpu_seconds + sampler.unreaped_cpu_seconds(),
                                      scope::process, "user plus system"));
  result.metrics.push_back(new_metric(metric::host_peak, peak, scope::process,
                                      "resident pages of the process tree, each counted once"));
  result.timelines.push_back(
      {timeline::host,
       with_peak(observer_->timeline().points(),
                 {std::min(ledger.peak_seconds(), run.end.wall_seconds), ledger.peak()}),
       ledger.processes_at_peak(), observer_->largest().timelines()});
  warn_of_work_elsewhere(result, sampler, program);
  observer_.reset();
}

}  // namespace hiwater
