#include "measure/run_series.hpp"

#include <algorithm>
#include <utility>

#include "stats/summary.hpp"

namespace hiwater {
namespace {

Bytes highest(const std::vector<TimelinePoint>& points) {
  Bytes bytes = -1;
  for (const TimelinePoint& point : points) bytes = std::max(bytes, point.bytes);
  return bytes;
}

double leaked_by(const Result& result) {
  return result.allocations ? result.allocations->leaks.total() : 0;
}

/// The index of the first match, or `all.size()`.
template <class Item, class Wanted>
std::size_t index_where(const std::vector<Item>& all, Wanted is_wanted) {
  return std::find_if(all.begin(), all.end(), is_wanted) - all.begin();
}

std::size_t index_of_device(const Result& result, const DeviceIdentity& identity) {
  return index_where(result.devices, [&](auto& known) { return known.identity.is(identity); });
}

}  // namespace

void PooledMetrics::add(const std::vector<Metric>& run) {
  for (const Metric& metric : run) {
    const std::size_t at =
        index_where(entries_, [&](auto& e) { return e.prototype.name == metric.name; });
    if (at == entries_.size()) entries_.push_back({metric});
    // If any run was measured in device scope, the pooled metric has device scope.
    const bool replaces_prototype =
        metric.figure.is_known() &&
        (!entries_[at].prototype.figure.is_known() || metric.scope == scope::device);
    if (replaces_prototype) entries_[at].prototype = metric;
    entries_[at].repeats.add(metric);
  }
}

std::vector<Metric> PooledMetrics::metrics() const {
  std::vector<Metric> all;
  all.reserve(entries_.size());
  for (const Entry& entry : entries_) all.push_back(entry.repeats.applied_to(entry.prototype));
  return all;
}

PooledRuns::PooledRuns(Result first) : representative_(first) { pool_figures_of(first); }

void PooledRuns::pool_figures_of(Result& run) {
  metrics_.add(run.metrics);
  for (const DeviceResult& device : run.devices) {
    const std::size_t at = index_of_device(representative_, device.identity);
    if (at == representative_.devices.size()) representative_.devices.push_back(device);
    by_device_.resize(representative_.devices.size());
    by_device_[at].add(device.metrics);
  }
  for (Result& phase : run.phases) {
    const std::size_t at =
        index_where(phases_, [&](auto& p) { return p.representative_.name == phase.name; });
    if (at == phases_.size()) {
      phases_.emplace_back(std::move(phase));
    } else {
      phases_[at].add(std::move(phase));
    }
  }
}

void PooledRuns::add(Result run) {
  pool_figures_of(run);
  if (leaked_by(run) > leaked_by(representative_))
    representative_.allocations = std::move(run.allocations);
  for (NamedTimeline& own : run.timelines) {
    if (highest(own.points) <= highest(representative_.timeline(own.name).points)) continue;
    if (own.name == timeline::host) {
      representative_.why = std::exchange(run.why, {});
      representative_.phase_timeline = std::exchange(run.phase_timeline, {});
    }
    if (own.name == timeline::gpu) {
      for (DeviceResult& device : run.devices)
        representative_.devices[index_of_device(representative_, device.identity)].timeline =
            std::move(device.timeline);
    }
    std::erase_if(representative_.timelines, [&](auto& lower) { return lower.name == own.name; });
    representative_.timelines.push_back(std::move(own));
  }
}

Result PooledRuns::result() const {
  Result all = representative_;
  all.metrics = metrics_.metrics();
  for (std::size_t at = 0; at < by_device_.size(); ++at)
    all.devices[at].metrics = by_device_[at].metrics();
  all.phases.clear();
  for (const PooledRuns& phase : phases_) all.phases.push_back(phase.result());
  return all;
}

void RunSeries::add(Result run) {
  counts_.succeeded += run.command->runs.succeeded;
  counts_.failed += run.command->runs.failed;
  counts_.timed_out += run.command->runs.timed_out;
  core_waits_.push_back(run.command->core_wait_seconds);
  for (const Warning& warning : run.warnings) {
    const auto is_same_kind = [&](const Warning& known) { return known.kind == warning.kind; };
    if (std::none_of(warnings_.begin(), warnings_.end(), is_same_kind))
      warnings_.push_back(warning);
  }
  std::optional<PooledRuns>& pool = run.status == Status::ok ? succeeded_ : failed_;
  if (pool) {
    pool->add(std::move(run));
  } else {
    pool.emplace(std::move(run));
  }
}

Result RunSeries::result() const {
  Result all = (succeeded_ ? succeeded_ : failed_)->result();
  all.warnings = warnings_;
  all.command->runs = counts_;
  all.command->core_wait_seconds = stats::median(core_waits_);
  if (failed_) {
    const Result failure = failed_->result();
    all.message = failure.message;
    all.command->exit_status = failure.command->exit_status;
    all.command->was_stopped = failure.command->was_stopped;
  }
  return all;
}

}  // namespace hiwater
