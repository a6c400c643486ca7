#include "trace/host/memory_analysis.hpp"

#include "base/system/clock.hpp"
#include "trace/host/explanation.hpp"
#include "trace/host/tree_shares.hpp"

namespace hiwater {

namespace {

bool has_counter_changed(std::uint32_t& last_seen, std::uint32_t now) {
  return std::exchange(last_seen, now) != now;
}

double bytes_with_lines(const Snapshot& snapshot) {
  double bytes = 0;
  for (const auto& [holder, share] : snapshot.shares)
    bytes += holder.stack != 0 && holder.kind != RowKind::freed ? share.amount : 0;
  return bytes;
}

double heap_bytes_in(const Snapshot& snapshot) {
  double bytes = 0;
  for (const auto& [holder, share] : snapshot.shares) bytes += is_heap(holder) ? share.amount : 0;
  return bytes;
}

/// Keeps the histories with the most work, so that their number stays bounded.
void keep_history(std::vector<ProcessHistory>& histories, const ProcessHistory& history) {
  constexpr std::size_t max_histories = 48;
  if (history.scans() == 0) return;
  histories.push_back(history);
  if (histories.size() > max_histories)
    histories.erase(std::ranges::min_element(histories, {}, &ProcessHistory::work_seconds));
}

}  // namespace

void HostMemoryAnalysis::prepare() {
  run_ = std::make_unique<Run>();
  if (judges_leaks()) run_->policy.raise_timeline_budget();
  control_->keeps_finest_sampling = judges_leaks();
  sweeper_.sweep(folder_.path());
  failures_ = control_->failures;
  control_->dropped_blocks_errno = 0;
  control_->not_instrumented_errno = 0;
  control_->has_sandboxed_process = control_->has_lost_a_hook = false;
  control_->headroom_bytes = mib;
}

void HostMemoryAnalysis::observe_self(const TreeMemory& tree_memory,
                                      std::function<void()> on_tick) {
  on_own_tick_ = std::move(on_tick);
  is_last_tick_ = false;
  take_snapshot(tree_memory, 0);
  run_->observations.start = run_->observations.peak;
}

void HostMemoryAnalysis::before_tick(bool is_last) {
  if (on_own_tick_) on_own_tick_();
  last_request_ = control_->snapshot_request.last_requested;
  is_last_tick_ = is_last;
  is_requested_ = is_last || last_request_ != control_->snapshot_request.last_acknowledged;
}

void HostMemoryAnalysis::record_exits(const TreeMemory& tree_memory) {
  std::vector<pid_t> ended;
  std::optional<AbruptExit> abrupt_exit;
  for (auto& [pid, process] : run_->processes) {
    const auto usage = tree_memory.processes().find(pid);
    if (usage != tree_memory.processes().end() && !usage->second.is_new) continue;
    ended.push_back(pid);
    const auto final_state = process.read_after_exit();
    keep_history(run_->observations.histories, process.history());
    if (!final_state) continue;
    if (!abrupt_exit) abrupt_exit = AbruptExit{};
    add_to(abrupt_exit->unscanned, final_state->unscanned);
    if (const double size = total_of(process.anonymous()); size > abrupt_exit->largest_bytes) {
      abrupt_exit->largest_bytes = size;
      abrupt_exit->newest_block = final_state->newest_block;
    }
  }
  if (abrupt_exit) {
    abrupt_exit->snapshot = assemble_snapshot(run_->last_seconds);
    record_failures(abrupt_exit->snapshot);
    std::vector<AbruptExit>& abrupt_exits = run_->observations.abrupt_exits;
    const auto is_larger = [&](const AbruptExit& other) {
      return other.largest_bytes > abrupt_exit->largest_bytes;
    };
    abrupt_exits.insert(std::partition_point(abrupt_exits.begin(), abrupt_exits.end(), is_larger),
                        std::move(*abrupt_exit));
    if (abrupt_exits.size() > 8) abrupt_exits.pop_back();
  }
  for (const pid_t pid : ended) run_->processes.erase(pid);
}

/// Returns the tree's level, corrected for changes in RSS during the scans.
Bytes HostMemoryAnalysis::scan_processes(const TreeMemory& tree_memory, double seconds) {
  Bytes level = tree_memory.level();
  bool has_forks = false;
  double anonymous = 0;
  for (const auto& [pid, role] : fork_roles_in(tree_memory)) {
    const TreeMemory::ProcessUsage& usage = tree_memory.processes().at(pid);
    const auto parent = tree_memory.processes().find(usage.seen.parent);
    const Bytes inherited =
        std::min(usage.seen.memory.resident.anonymous,
                 (parent != tree_memory.processes().end() ? parent->second : usage)
                     .seen.memory.resident.anonymous);
    ProcessProfile& process =
        run_->processes.try_emplace(pid, pid, inherited, folder_.path(), run_->observations.labels)
            .first->second;
    process.scan(usage, role, is_requested_);
    process.extend_history(usage.seen, seconds);
    // A rise in a fork's RSS may be pages that its family has already.
    const Bytes release = std::min<Bytes>(process.rss_change(), 0);
    level += role == ForkRole::fork ? release : process.rss_change();
    anonymous += total_of(process.anonymous()) - double(release);
    has_forks = has_forks || role == ForkRole::fork;
    run_->lacks_page_tables = run_->lacks_page_tables || process.lacks_page_tables();
  }
  run_->levels = tree_memory.levels();
  // Pages that forks share with each other, but not with their parent, are in no process's shares.
  run_->unowned_copies = has_forks ? double(tree_memory.levels().anonymous) - anonymous : 0;
  return level;
}

Snapshot HostMemoryAnalysis::assemble_snapshot(double seconds) {
  Snapshot snapshot{seconds, mapped_shares(run_->processes, run_->levels)};
  double largest = 0;
  for (const auto& [pid, process] : run_->processes) {
    add_to(snapshot.shares, process.anonymous());
    snapshot.freed_in_other_arenas += process.freed_in_other_arenas();
    if (const double size = total_of(process.anonymous()); size > largest) {
      largest = size;
      snapshot.is_exiting = process.is_exiting();
    }
  }
  if (run_->unowned_copies > double(margin())) {
    Shares kept = kept_by_forks(run_->processes, snapshot.shares);
    add_to(snapshot.shares, {RowKind::copied}, scale_to_fit(kept, run_->unowned_copies));
    add_to(snapshot.shares, kept);
  }
  for (const RowKind kind : {RowKind::freed, RowKind::unattributed}) {
    if (auto unknown = on_own_tick_ ? snapshot.shares.extract({kind}) : Shares::node_type())
      snapshot.shares[{RowKind::earlier}] += unknown.mapped();
  }
  return snapshot;
}

Shares HostMemoryAnalysis::shares_by_process(const TreeMemory& tree_memory) {
  Shares shares;
  for (const auto& [pid, process] : run_->processes) {
    const std::uint32_t label =
        run_->observations.labels.number_of_process(tree_memory.processes().at(pid).seen.name, pid);
    for (const auto& [holder, share] : process.anonymous())
      shares[{holder.kind, holder.stack, label, holder.is_mapping}] += share;
  }
  return shares;
}

void HostMemoryAnalysis::record_phases() {
  if (!run_->phase_locator) return;
  run_->phase_locator->refresh();
  std::map<phases::NodeId, Shares> now;
  for (auto& [pid, process] : run_->processes)
    process.add_blocks_by_phase(*run_->phase_locator, now);
  for (auto& [node, shares] : now) {
    Shares& largest = run_->observations.by_phase[node];
    if (total_of(shares) > total_of(largest)) largest = std::move(shares);
  }
}

void HostMemoryAnalysis::record_failures(const Snapshot& held) {
  std::optional<FailedRequest>& latest = run_->observations.failed;
  for (const auto& [pid, process] : run_->processes) {
    if (process.failure().number > (latest ? latest->failure.number : 0))
      latest = FailedRequest{process.failure(), held, pid};
  }
}

void HostMemoryAnalysis::take_snapshot(const TreeMemory& tree_memory, double seconds) {
  const Bytes level = scan_processes(tree_memory, seconds);
  Snapshot snapshot = assemble_snapshot(seconds);
  record_failures(snapshot);
  record_phases();
  HostObservations& observations = run_->observations;
  if (on_own_tick_ && is_last_tick_) observations.end = snapshot;
  if (observations.series.is_due(seconds)) observations.series.add(snapshot);
  // A barely higher level does not replace a peak that has more bytes attributed to lines: the
  // program may have freed its blocks since.
  const bool attributes_as_much =
      bytes_with_lines(snapshot) >= bytes_with_lines(observations.peak) - double(margin());
  if (level <= run_->policy.peak_level + (attributes_as_much ? 0 : margin())) return;
  run_->policy.peak_level = level;
  const Snapshot& last_with_heap =
      observations.before_shutdown ? *observations.before_shutdown : observations.peak;
  if (heap_bytes_in(snapshot) > heap_bytes_in(last_with_heap) + 2.0 * double(margin())) {
    observations.before_shutdown.reset();
  } else if (!attributes_as_much && !observations.before_shutdown) {
    observations.before_shutdown = std::move(observations.peak);
  }
  observations.peak = std::move(snapshot);
  if (splits_by_process_ && !(observations.peak.is_exiting && observations.before_shutdown))
    observations.peak_by_process = shares_by_process(tree_memory);
}

/// The pages that a fork has copied are gone once it exits, so they are counted while it waits.
void HostMemoryAnalysis::resolve_copies_of_exiting_forks(HostSampler& sampler, double seconds) {
  const HostLedger& ledger = sampler.ledger();
  if (!has_counter_changed(forks_leaving_, control_->fork_exits) ||
      ledger.level() + ledger.tree_memory().uncertainty().total() <= ledger.peak() + margin())
    return;
  sampler.resolve_uncertainty(seconds);
  record_exits(ledger.tree_memory());
}

void HostMemoryAnalysis::answer_requests(const TreeMemory& tree_memory, Bytes headroom_bytes) {
  // Until every process has its new RSS, only the smaller of the old and new headroom is safe.
  control_->headroom_bytes = std::min<Bytes>(control_->headroom_bytes, headroom_bytes);
  for (auto& [pid, process] : run_->processes) process.publish_rss(tree_memory.processes().at(pid));
  control_->min_drop_bytes = margin() / 2 + mib;
  control_->headroom_bytes = headroom_bytes;
  control_->snapshot_request.acknowledge(last_request_);
}

void HostMemoryAnalysis::sweep_block_files(const TreeMemory& tree_memory, double seconds) {
  if (seconds <= run_->next_sweep_seconds) return;
  sweeper_.sweep(folder_.path());
  run_->next_sweep_seconds = seconds + 1 + 0.01 * double(tree_memory.processes().size());
}

/// A lone instrumented process reports its own peaks, so only the timeline needs ticks.
HostListener::Wait HostMemoryAnalysis::next_wait(const TreeMemory& tree_memory,
                                                 double seconds) const {
  const double step_seconds = std::clamp(seconds / 48, 0.025, 0.1);
  const bool is_alone = tree_memory.processes().size() == 1 && !run_->processes.empty() &&
                        run_->processes.begin()->second.is_instrumented();
  if (judges_leaks()) return {0.02, 0.025};
  return {is_alone ? step_seconds : 0, seconds < 5 ? step_seconds : Ticker::forever};
}

HostListener::Wait HostMemoryAnalysis::after_tick(HostSampler& sampler, double seconds) {
  const HostLedger& ledger = sampler.ledger();
  const TreeMemory& tree_memory = ledger.tree_memory();
  record_exits(tree_memory);
  resolve_copies_of_exiting_forks(sampler, seconds);

  SnapshotPolicy& policy = run_->policy;
  policy.peak_level = std::min(policy.peak_level, ledger.peak());  // A scan may have lowered it.
  const SnapshotPolicy::Tick tick{
      .seconds = seconds,
      .level = ledger.level(),
      .is_steady = std::exchange(run_->last_level, ledger.level()) == ledger.level(),
      .is_requested = is_requested_,
      .allocation_failed = has_counter_changed(failures_, control_->failures),
      .has_unscanned_process = run_->processes.size() < tree_memory.processes().size(),
      .is_timeline_due = judges_leaks() || run_->observations.series.is_due(seconds)};
  if (const auto trigger = policy.trigger(tick)) {
    const double cpu_before = thread_cpu_seconds();
    take_snapshot(tree_memory, seconds);
    policy.charge(*trigger, seconds, thread_cpu_seconds() - cpu_before);
  } else if (on_own_tick_ && is_last_tick_) {
    take_snapshot(tree_memory, seconds);
  }

  answer_requests(tree_memory, policy.headroom(tick));
  sweep_block_files(tree_memory, seconds);
  run_->last_seconds = seconds;
  return next_wait(tree_memory, seconds);
}

void HostMemoryAnalysis::report(Result& result, StackReader& stacks) const {
  HostObservations observations = run_->observations;
  for (const auto& [pid, process] : run_->processes)
    keep_history(observations.histories, process.history());
  std::vector<std::string>& caveats = observations.caveats;
  if (const int error = control_->dropped_blocks_errno)
    caveats.push_back("some blocks could not be followed, and count as freed: " +
                      describe_trace_file_error(error));
  if (const int error = control_->not_instrumented_errno)
    caveats.push_back("a process was not instrumented: " + describe_trace_file_error(error));
  if (control_->has_sandboxed_process) {
    caveats.emplace_back(
        "a process was not instrumented once it had installed a seccomp filter, which could have "
        "killed it for the profiler's system calls");
  }
  if (control_->has_lost_a_hook) {
    caveats.emplace_back(
        "a library overwrote hiwater's `mmap` or `munmap`, so later mappings were not followed");
  }
  if (control_->new_bypasses_malloc) {
    caveats.emplace_back(
        "the program's allocator has its own `operator new`, whose blocks count as freed; name "
        "that library in hiwater's own LD_PRELOAD to have them followed");
  }
  if (run_->lacks_page_tables) {
    caveats.emplace_back(
        "page tables cannot be read here, so lines are charged what they asked for, scaled to fit");
  }
  add_explanation(result, observations, stacks, suppressions_);
}

}  // namespace hiwater
