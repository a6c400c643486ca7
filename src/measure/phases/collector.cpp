#include "measure/phases/collector.hpp"

#include <algorithm>

#include "measure/phases/tree.hpp"

namespace hiwater {
namespace {

bool has_ended(pid_t pid) {
  return Process(pid).state().value_or(ProcessState{.ended = true}).ended;
}

/// One that is newer than the tree_memory has not.
bool has_ended(pid_t pid, const TreeMemory& tree_memory) {
  return !tree_memory.accounts().contains(pid) && has_ended(pid);
}

}  // namespace

void PhaseCollector::prepare(pid_t keeper) {
  run_ = std::make_unique<Run>();
  run_->board.reset(phases::map_phase_table_of(keeper));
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
  if (!board()) return;
  phases::Observer& observer = board()->observers.at(gauge);
  run_->listeners.at(gauge).emplace(observer.snapshot_request, [=, this, &observer] {
    if (gauge == phases::gpu) {
      const std::lock_guard lock(run_->mutex);
      run_->gpu_requests.push_back({observer.snapshot_request.asked, nanoseconds()});
    }
    wake();
  });
  observer.is_listening = true;
}

void PhaseCollector::stop_listening_for(phases::Gauge gauge) {
  if (board()) board()->observers.at(gauge).is_listening = false;
  run_->listeners.at(gauge).reset();
}

void PhaseCollector::before_tick(bool /*is_last*/) {
  if (!board()) return;
  run_->host_ticket = board()->observers[phases::host].snapshot_request.asked;
  run_->previous_tick_began = std::exchange(run_->tick_began, nanoseconds());
}

void PhaseCollector::publish_levels(const TreeMemory& tree_memory) {
  board()->level[phases::host] = tree_memory.level();
  auto slot = board()->others.begin();
  for (const auto& [pid, account] : tree_memory.accounts()) {
    if (slot + 1 == board()->others.end()) break;
    if (slot->pid != pid) slot->pid = -1;  // So that nobody takes another's figure for their own.
    slot->bytes = tree_memory.level() - account.seen.memory.resident.total();
    (slot++)->pid = pid;
  }
  slot->pid = 0;
}

void PhaseCollector::poll_processes_with_phases(const TreeMemory& tree_memory) {
  std::set<pid_t> pids;
  for (std::atomic<pid_t>& slot : board()->polled) {
    if (const pid_t pid = slot; pid != 0 && has_ended(pid, tree_memory)) {
      slot = 0;
    } else if (pid != 0) {
      pids.insert(pid);
    }
  }
  if (pids.empty() && !run_->poller) return;
  if (!run_->poller) {
    run_->poller.emplace([&shared = *board(), &seen = run_->seen](const RssPoller::Poll& poll) {
      const Bytes others = shared.others_of(poll.pid).value_or(0);
      shared.raise(phases::host, poll.resident + others, poll.began);
      seen.polled_ceilings.note(shared, poll.possible_spike > 0 ? poll.possible_spike + others : 0);
    });
  }
  run_->poller->follow(pids);
}

void PhaseCollector::follow_traced_levels(const TreeMemory& tree_memory, double seconds) {
  if (!board()->has_tracers) return;
  for (phases::Tracer& tracer : board()->tracers) {
    if (tracer.pid != 0 && has_ended(tracer.pid, tree_memory)) board()->retire(tracer);
  }
  for (const phases::Gauge gauge : {phases::pooled, phases::traced}) {
    run_->timelines[gauge].add(
        {seconds, std::max(board()->highest[gauge].exchange(0), board()->level[gauge].load())});
  }
}

/// When there are too many, the shorter half goes.
void PhaseCollector::keep_span(const phases::Span& span) {
  constexpr std::size_t most_spans = 100'000;
  std::vector<phases::Span>& spans = run_->seen.spans;
  spans.push_back(span);
  if (spans.size() <= most_spans) return;
  const auto middle = spans.begin() + most_spans / 2;
  std::nth_element(spans.begin(), middle, spans.end(),
                   [](auto& a, auto& b) { return a.end - a.start > b.end - b.start; });
  board()->least_span_nanoseconds = middle->end - middle->start + 1;
  spans.erase(middle, spans.end());
}

/// Those of processes that have ended, or with no `living`, all.
void PhaseCollector::close_abandoned(const TreeMemory* living, std::int64_t now) {
  constexpr std::size_t most_unfinished = 1000;
  std::vector<phases::Span>& unfinished = run_->seen.unfinished;
  for (phases::Entry& entry : board()->used_entries()) {
    const std::int64_t start = entry.start;
    if (start == 0 || (living && !has_ended(entry.pid, *living))) continue;
    const phases::Span span{entry.node,           entry.pid,
                            entry.thread,         entry.start.exchange(0),
                            std::max(now, start), entry.at_start[phases::host]};
    if (span.start == 0) continue;
    board()->settle(entry, span);
    keep_span(span);
    if (!living && !has_ended(span.pid)) continue;
    if (unfinished.size() == 2 * most_unfinished)
      unfinished.erase(unfinished.begin(), unfinished.begin() + most_unfinished);
    unfinished.push_back(span);
  }
}

HostListener::Wait PhaseCollector::after_tick(HostSampler& sampler, double seconds) {
  if (!board()) return {};
  phases::PhaseTable& shared = *board();
  const HostLedger& ledger = sampler.ledger();
  const TreeMemory& tree_memory = ledger.tree_memory();
  publish_levels(tree_memory);
  poll_processes_with_phases(tree_memory);
  if (!run_->listeners[phases::host] && !tree_memory.accounts().empty()) {
    const std::lock_guard lock(run_->mutex);
    if (run_->wake_for_host) listen_for(phases::host, run_->wake_for_host);
  }

  follow_traced_levels(tree_memory, seconds);

  if (shared.entries_used > 0) {
    sampler.settle_every_level();
    shared.raise(phases::host, ledger.level(), run_->tick_began);
    shared.raise(phases::host, ledger.recent(), run_->previous_tick_began);
    // A doubt that the next tick has settled was no memory, or is in the level by then.
    const Bytes doubt = tree_memory.doubt().total();
    const Bytes lasting = std::min(doubt, std::exchange(run_->doubt_before, doubt));
    run_->seen.host_ceilings.note(shared, lasting > 0 ? ledger.level() + lasting : 0);
    close_abandoned(&tree_memory, run_->tick_began);
    shared.spans_done = shared.spans.read(shared.spans_done, [&](auto span) { keep_span(span); });
  }
  shared.observers[phases::host].snapshot_request.answer(run_->host_ticket);
  return {};
}

void PhaseCollector::after_poll(std::int64_t began, std::optional<Bytes> bytes) {
  if (!board()) return;
  phases::Observer& observer = board()->observers[phases::gpu];
  if (bytes) {
    const Bytes before = board()->level[phases::gpu].exchange(*bytes);
    board()->raise(phases::gpu, *bytes, began);
    // With no poll at a boundary, a change may have come on either side of it.
    const std::int64_t unasked = observer.unasked;
    const bool is_unsure = std::exchange(run_->gpu_unasked, unasked) != unasked;
    run_->seen.gpu_ceilings.note(*board(), is_unsure ? std::max(before, *bytes) : 0);
  }
  const std::lock_guard lock(run_->mutex);
  std::deque<Request>& requests = run_->gpu_requests;
  for (; !requests.empty() && requests.front().heard_at <= began; requests.pop_front())
    observer.snapshot_request.answer(requests.front().ticket);
}

void PhaseCollector::report(const FinishedRun& run, Result& result) {
  if (!board()) return;
  if (result.figure(metric::allocator_peak).is_known())
    result.timelines.push_back(
        {timeline::allocator, run_->timelines[board()->live_gauge()].points()});
  if (board()->entries_used == 0) return;
  run_->seen.start_nanoseconds = std::int64_t(run.start.monotonic_seconds * 1e9);
  const std::int64_t end = run_->seen.start_nanoseconds + std::int64_t(run.end.wall_seconds * 1e9);
  close_abandoned(nullptr, end);
  add_phases(result, *board(), std::move(run_->seen), end);
}

}  // namespace hiwater
