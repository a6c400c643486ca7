#include "measure/watch/watcher.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/system/clock.hpp"
#include "base/text/vocabulary.hpp"
#include "probe/gpu/inventory.hpp"
#include "stats/growth.hpp"

namespace hiwater {
namespace {

constexpr std::size_t history_length = 400;  // Enough for the widest terminal.

std::vector<stats::Point> floors_in(const Timeline& negated_floors) {
  std::vector<stats::Point> floors;
  for (const TimelinePoint& point : negated_floors.points())
    floors.push_back({point.seconds, -double(point.bytes)});
  return floors;
}

FloorTrend::Verdict verdict_on(const std::vector<stats::Point>& floors_by_work) {
  const double span = floors_by_work.back().x / double(floors_by_work.size());
  switch (stats::detect_growth(floors_by_work, {.bytes = mib, .step_length = 2 * span}).verdict) {
    case stats::Growth::Verdict::flat: return FloorTrend::Verdict::flat;
    case stats::Growth::Verdict::growing: return FloorTrend::Verdict::growing;
    case stats::Growth::Verdict::unknown: break;
  }
  return FloorTrend::Verdict::unknown;
}

/// How fast the floor (the minimum memory in each span) rises by the clock, in the second half of
/// the watch. Whether it keeps growing is judged against the work that the processes did.
std::optional<FloorTrend> floor_trend_in(const Timeline& by_time, const Timeline& by_work) {
  constexpr std::size_t min_floors = 12;
  std::vector<stats::Point> floors = floors_in(by_time);
  floors.pop_back();  // The last span is incomplete, and may include the process's exit.
  if (floors.size() < min_floors) return std::nullopt;
  const auto second_half = std::span(floors).subspan(floors.size() / 2 - 1);
  const stats::Slope slope = stats::theil_sen_slope(second_half);
  constexpr double hour = 3600;
  return FloorTrend{hour * slope.value, hour * slope.interval.low, hour * slope.interval.high,
                    second_half.back().x - second_half.front().x, verdict_on(floors_in(by_work))};
}

WorkClock::Activity activity_of(const TreeMemory& tree_memory, double seconds) {
  WorkClock::Activity activity{seconds};
  for (const auto& [pid, usage] : tree_memory.processes()) {
    activity.cpu_seconds += cpu_seconds_of_process(pid);
    activity.allocated_bytes += double(usage.seen.faulted.value_or(0));
  }
  return activity;
}

}  // namespace

Watcher::Watcher(const std::vector<Numbered>& gpus) {
  for (const auto& [number, gpu] : gpus) {
    gpus_.push_back(gpu);
    frame_.devices.push_back({number});
  }
}

void Watcher::add_tree(pid_t pid, const Reading<Gpus>& gpus) {
  const auto state = Process(pid).state();
  if (!state || state->ended) {
    throw Error(fmt::format("{}: there is no process {}", vocabulary().pid, pid),
                "`pgrep NAME` finds a pid");
  }
  Tree& tree = trees_.emplace_back(Tree{HostSampler(pid, HostSampler::Root::counted)});
  WatchedTree& watched = frame_.trees.emplace_back(WatchedTree{pid, state->name});
  if (gpus) tree.poller.emplace(gpus.value(), pid);
  if (!gpus) watched.gpu.now = gpus.why();
}

/// `highest` is a level that came and went since the last sample.
void Watcher::record(Gauge& gauge, const Reading<Bytes>& now, std::optional<Bytes> highest) const {
  gauge.now = now;
  if (now) highest = std::max(highest, std::optional(now.value()));
  gauge.peak_is_new = highest > gauge.peak;
  gauge.peak = std::max(gauge.peak, highest);
  if (starts_interval_) gauge.history.emplace_back();
  if (gauge.history.size() > history_length) gauge.history.pop_front();
  if (highest) gauge.history.back() = std::max(gauge.history.back().value_or(0), double(*highest));
}

void Watcher::sample_tree(Tree& tree, WatchedTree& watched) {
  tree.host.tick(frame_.seconds);
  const auto live_processes = tree.host.live_processes();
  watched.gone = live_processes.empty();
  if (watched.gone) {
    const Unavailable ended{Unavailable::Cause::not_measured, "the process has ended"};
    record(watched.host, ended);
    record(watched.gpu, ended);
    return;
  }
  if (live_processes.front().pid == watched.pid) watched.name = live_processes.front().name;
  record(watched.host, tree.host.ledger().level(), tree.host.ledger().interval_peak());
  tree.negated_floors.add({frame_.seconds, -tree.host.ledger().level()});
  const double work_seconds =
      tree.work_clock.advance(activity_of(tree.host.ledger().tree_memory(), frame_.seconds));
  tree.negated_floors_by_work.add({work_seconds, -tree.host.ledger().level()});
  if (frame_.ends_interval)
    watched.floor = floor_trend_in(tree.negated_floors, tree.negated_floors_by_work);
  if (!tree.poller) return;

  const std::vector<GpuPoll> polls = tree.poller->poll();
  if (!tree.gpu) tree.gpu.emplace(tree.poller->identities(), polls, RootAge::running);
  const bool was_by_process = tree.gpu->is_by_process();
  tree.gpu->add(frame_.seconds, polls);
  // Whole-device and per-process figures are not comparable, so restart the peak and history.
  if (was_by_process != tree.gpu->is_by_process()) watched.gpu = {.history = {std::nullopt}};
  const Unavailable no_sizes{Unavailable::Cause::not_supported, "the driver gives no sizes"};
  record(watched.gpu, tree.gpu->latest() ? Reading(*tree.gpu->latest()) : no_sizes);
}

const WatchFrame& Watcher::sample(double seconds, bool ends_interval) {
  frame_.unix_time = unix_seconds();
  frame_.seconds = seconds;
  frame_.ends_interval = ends_interval;
  for (std::size_t i = 0; i < gpus_.size(); ++i) {
    WatchedDevice& watched = frame_.devices[i];
    if (ends_interval) watched.device = read_device(*gpus_[i]);
    record(watched.memory, ends_interval ? watched.device.memory_used : gpus_[i]->memory_used());
    const Reading<Bytes>& used = watched.memory.now;
    watched.gone = !used && used.why().cause == Unavailable::Cause::device_lost;
    if (const Reading<double>& busy = watched.device.utilization) {
      watched.peak_utilization = std::max(watched.peak_utilization, std::optional(busy.value()));
    }
  }
  for (std::size_t i = 0; i < trees_.size(); ++i) sample_tree(trees_[i], frame_.trees[i]);
  starts_interval_ = ends_interval;
  return frame_;
}

}  // namespace hiwater
