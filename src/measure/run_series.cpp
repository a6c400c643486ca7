#include "measure/run_series.hpp"

#include <algorithm>

#include "stats/summary.hpp"

namespace hiwater {
namespace {

void start_samples(std::vector<Metric>& metrics) {
  for (Metric& metric : metrics) {
    if (metric.value) metric.samples = {metric.value.value()};
  }
}

/// Every run of one command has the same metrics, in the same order.
void add_samples(std::vector<Metric>& all, const std::vector<Metric>& run) {
  for (std::size_t i = 0; i < std::min(all.size(), run.size()); ++i) {
    Metric& metric = all[i];
    if (static_cast<bool>(metric.value) != static_cast<bool>(run[i].value)) {
      const std::string why = (metric.value ? run[i] : metric).value.why().detail;
      if (!metric.value) metric = run[i];
      metric.incomplete = "some runs have no figure: " + why;
    } else if (metric.value) {
      metric.samples.push_back(run[i].value.value());
      if (metric.incomplete.empty()) metric.incomplete = run[i].incomplete;
      if (run[i].scope == scope::device) {
        metric.scope = run[i].scope;
        metric.method = run[i].method;
      }
    }
  }
}

void take_medians(std::vector<Metric>& metrics) {
  for (Metric& metric : metrics) {
    if (!metric.samples.empty()) metric.value = stats::median(metric.samples);
  }
}

Bytes highest(const std::vector<TimelinePoint>& points) {
  Bytes bytes = -1;
  for (const TimelinePoint& point : points) bytes = std::max(bytes, point.bytes);
  return bytes;
}

Bytes leaked_by(const Result& result) {
  Bytes bytes = 0;
  if (!result.allocations) return bytes;
  for (const AllocationGroup& group : result.allocations->leaks) bytes += group.bytes;
  return bytes;
}

void fold(std::optional<Result>& all, Result run) {
  start_samples(run.metrics);
  for (DeviceResult& device : run.devices) start_samples(device.metrics);
  if (!all) {
    all = std::move(run);
    return;
  }
  add_samples(all->metrics, run.metrics);
  for (std::size_t i = 0; i < run.devices.size(); ++i) {
    if (i == all->devices.size()) {
      all->devices.push_back(run.devices[i]);
    } else {
      add_samples(all->devices[i].metrics, run.devices[i].metrics);
    }
  }
  if (leaked_by(run) > leaked_by(*all)) all->allocations = std::move(run.allocations);
  CommandDetails& kept = *all->command;
  if (highest(run.command->host_timeline) > highest(kept.host_timeline)) {
    kept.host_timeline = std::move(run.command->host_timeline);
    kept.host_processes = std::move(run.command->host_processes);
    kept.process_timelines = std::move(run.command->process_timelines);
  }
  if (highest(run.command->gpu_timeline) > highest(kept.gpu_timeline)) {
    kept.gpu_timeline = std::move(run.command->gpu_timeline);
    kept.gpu_processes = std::move(run.command->gpu_processes);
    for (std::size_t i = 0; i < run.devices.size(); ++i)
      all->devices[i].timeline = std::move(run.devices[i].timeline);
  }
}

}  // namespace

void RunSeries::add(Result run) {
  counts_.succeeded += run.command->runs.succeeded;
  counts_.failed += run.command->runs.failed;
  counts_.timed_out += run.command->runs.timed_out;
  for (const std::string& warning : run.warnings) {
    // Warnings of one kind differ only in the particulars after the colon.
    const std::string kind = warning.substr(0, warning.find(':'));
    const auto is_alike = [&](const std::string& known) { return known.starts_with(kind); };
    if (std::none_of(warnings_.begin(), warnings_.end(), is_alike)) warnings_.push_back(warning);
  }
  auto& like_runs = run.status == Status::ok ? succeeded_ : failed_;
  fold(like_runs, std::move(run));
}

Result RunSeries::result() const {
  Result all = succeeded_ ? *succeeded_ : *failed_;
  take_medians(all.metrics);
  for (DeviceResult& device : all.devices) take_medians(device.metrics);
  all.warnings = warnings_;
  all.command->runs = counts_;
  if (failed_) {
    all.message = failed_->message;
    all.command->exit_status = failed_->command->exit_status;
  }
  return all;
}

}  // namespace hiwater
