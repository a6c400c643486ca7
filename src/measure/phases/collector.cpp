#include "measure/phases/collector.hpp"

#include <algorithm>

#include "measure/phases/tree.hpp"

namespace hiwater {
namespace {

bool has_ended(pid_t pid) {
  return Process(pid).state().value_or(ProcessState{.ended = true}).ended;
}

/// A process that is missing from `tree_memory` may just be newer than the last tick, so check.
bool has_ended(pid_t pid, const TreeMemory& tree_memory) {
  return !tree_memory.processes().contains(pid) && has_ended(pid);
}

}  // namespace

void PhaseCollector::prepare(pid_t keeper) {
  run_ = std::make_unique<Run>();
  run_->table.reset(phases::map_phase_table_of(keeper));
}

void PhaseCollector::start_listening(std::function<void()> wake) {
  const std::lock_guard lock(run_->mutex);
  run_->wake_for_host = std::move(wake);
}

void PhaseCollector::stop_listening() {
  stop_listening_for(phases::host);
  run_->poller.reset();
}

void PhaseCollector::listen_for(phases::Gauge gauge, const std::function<void()>& wake) {
  if (!table()) return;
  phases::Observer& observer = table()->observers.at(gauge);
  run_->listeners.at(gauge).emplace(observer.snapshot_request, [=, this, &observer] {
    if (gauge == phases::gpu) {
      const std::lock_guard lock(run_->mutex);
      run_->gpu_requests.push_back({observer.snapshot_request.last_requested, nanoseconds()});
    }
    wake();
  });
  observer.is_listening = true;
}

void PhaseCollector::stop_listening_for(phases::Gauge gauge) {
  if (table()) table()->observers.at(gauge).is_listening = false;
  run_->listeners.at(gauge).reset();
}

void PhaseCollector::before_tick(bool /*is_last*/) {
  if (!table()) return;
  run_->host_ticket = table()->observers[phases::host].snapshot_request.last_requested;
  run_->previous_tick_began_ns = std::exchange(run_->tick_began_ns, nanoseconds());
}

void PhaseCollector::publish_levels(const TreeMemory& tree_memory) {
  table()->level[phases::host] = tree_memory.level();
  auto slot = table()->rest_of_tree.begin();
  for (const auto& [pid, usage] : tree_memory.processes()) {
    if (slot + 1 == table()->rest_of_tree.end()) break;
    if (slot->pid != pid) slot->pid = -1;  // So no reader pairs the old pid with the new bytes.
    slot->bytes = tree_memory.level() - usage.seen.memory.resident.total();
    (slot++)->pid = pid;
  }
  slot->pid = 0;
}

void PhaseCollector::poll_processes_with_phases(const TreeMemory& tree_memory) {
  std::set<pid_t> pids;
  for (std::atomic<pid_t>& slot : table()->polled) {
    if (const pid_t pid = slot; pid != 0 && has_ended(pid, tree_memory)) {
      slot = 0;
    } else if (pid != 0) {
      pids.insert(pid);
    }
  }
  if (pids.empty() && !run_->poller) return;
  if (!run_->poller) {
    run_->poller.emplace(
        [&shared = *table(), &observed = run_->observed](const RssPoller::Poll& poll) {
          const Bytes rest_of_tree = shared.rest_of_tree_for(poll.pid).value_or(0);
          shared.raise_peaks(phases::host, poll.resident + rest_of_tree, poll.began_ns);
          observed.polled_bounds.record(
              shared, poll.possible_spike > 0 ? poll.possible_spike + rest_of_tree : 0);
        },
        RssPoller::Precision::relative);
  }
  run_->poller->follow(pids);
}

void PhaseCollector::sample_traced_levels(const TreeMemory& tree_memory, double seconds) {
  if (!table()->has_tracers) return;
  for (phases::Tracer& tracer : table()->tracers) {
    if (tracer.pid != 0 && has_ended(tracer.pid, tree_memory)) table()->retire(tracer);
  }
  for (const phases::Gauge gauge : {phases::pooled, phases::traced}) {
    run_->timelines[gauge].add(
        {seconds, std::max(table()->highest[gauge].exchange(0), table()->level[gauge].load())});
  }
}

/// When there are too many spans, the shorter half is dropped.
void PhaseCollector::keep_span(const phases::Span& span) {
  constexpr std::size_t max_spans = 100'000;
  std::vector<phases::Span>& spans = run_->observed.spans;
  spans.push_back(span);
  if (spans.size() <= max_spans) return;
  const auto middle = spans.begin() + max_spans / 2;
  std::nth_element(spans.begin(), middle, spans.end(),
                   [](auto& a, auto& b) { return a.end - a.start > b.end - b.start; });
  table()->min_span_nanoseconds = middle->end - middle->start + 1;
  spans.erase(middle, spans.end());
}

/// Closes the entries that exited processes left open, or all open entries if `live_tree` is null.
void PhaseCollector::close_abandoned(const TreeMemory* live_tree, std::int64_t now) {
  constexpr std::size_t max_unfinished = 1000;
  std::vector<phases::Span>& unfinished = run_->observed.unfinished;
  for (phases::Entry& entry : table()->used_entries()) {
    const std::int64_t start = entry.start;
    if (start == 0 || (live_tree && !has_ended(entry.pid, *live_tree))) continue;
    const phases::Span span{entry.node,           entry.pid,
                            entry.thread,         entry.start.exchange(0),
                            std::max(now, start), entry.at_start[phases::host]};
    if (span.start == 0) continue;
    table()->finish_entry(entry, span);
    keep_span(span);
    if (!live_tree && !has_ended(span.pid)) continue;
    if (unfinished.size() == 2 * max_unfinished)
      unfinished.erase(unfinished.begin(), unfinished.begin() + max_unfinished);
    unfinished.push_back(span);
  }
}

HostListener::Wait PhaseCollector::after_tick(HostSampler& sampler, double seconds) {
  if (!table()) return {};
  phases::PhaseTable& shared = *table();
  const HostLedger& ledger = sampler.ledger();
  const TreeMemory& tree_memory = ledger.tree_memory();
  publish_levels(tree_memory);
  poll_processes_with_phases(tree_memory);
  if (!run_->listeners[phases::host] && !tree_memory.processes().empty()) {
    const std::lock_guard lock(run_->mutex);
    if (run_->wake_for_host) listen_for(phases::host, run_->wake_for_host);
  }

  sample_traced_levels(tree_memory, seconds);

  if (shared.entries_used > 0) {
    sampler.scan_below_peak_too();
    shared.raise_peaks(phases::host, ledger.level(), run_->tick_began_ns);
    shared.raise_peaks(phases::host, ledger.interval_peak(), run_->previous_tick_began_ns);
    // Count only uncertainty that lasts two ticks. What was resolved sooner either was not real
    // memory, or is in the level by now.
    const Bytes uncertainty = tree_memory.uncertainty().total();
    const Bytes lasting =
        std::min(uncertainty, std::exchange(run_->uncertainty_before, uncertainty));
    run_->observed.host_bounds.record(shared, lasting > 0 ? ledger.level() + lasting : 0);
    close_abandoned(&tree_memory, run_->tick_began_ns);
    shared.spans_read = shared.spans.read(shared.spans_read, [&](auto span) { keep_span(span); });
  }
  shared.observers[phases::host].snapshot_request.acknowledge(run_->host_ticket);
  return {};
}

void PhaseCollector::after_poll(std::int64_t began_ns, std::optional<Bytes> bytes) {
  if (!table()) return;
  phases::Observer& observer = table()->observers[phases::gpu];
  if (bytes) {
    const Bytes before = table()->level[phases::gpu].exchange(*bytes);
    table()->raise_peaks(phases::gpu, *bytes, began_ns);
    // If a boundary got no poll, a change in memory may belong to either side of it.
    const std::int64_t missed_requests = observer.missed_requests;
    const bool is_unsure =
        std::exchange(run_->gpu_missed_requests, missed_requests) != missed_requests;
    run_->observed.gpu_bounds.record(*table(), is_unsure ? std::max(before, *bytes) : 0);
  }
  const std::lock_guard lock(run_->mutex);
  std::deque<Request>& requests = run_->gpu_requests;
  for (; !requests.empty() && requests.front().received_ns <= began_ns; requests.pop_front())
    observer.snapshot_request.acknowledge(requests.front().ticket);
}

void PhaseCollector::report(const FinishedRun& run, Result& result) {
  if (!table()) return;
  if (result.figure(metric::allocator_peak).is_known())
    result.timelines.push_back(
        {timeline::allocator, run_->timelines[table()->live_gauge()].points()});
  if (table()->entries_used == 0) return;
  run_->observed.start_nanoseconds = std::int64_t(run.start.monotonic_seconds * 1e9);
  const std::int64_t end =
      run_->observed.start_nanoseconds + std::int64_t(run.end.wall_seconds * 1e9);
  close_abandoned(nullptr, end);
  add_phases(result, *table(), std::move(run_->observed), end);
}

}  // namespace hiwater
