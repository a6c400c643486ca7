#include "trace/host/profiler.hpp"

#include "base/system/clock.hpp"
#include "base/system/environment.hpp"
#include "trace/host/explanation.hpp"
#include "trace/injected_libraries.hpp"

namespace hiwater {

namespace {

bool has_counter_changed(std::uint32_t& last_seen, std::uint32_t now) {
  return std::exchange(last_seen, now) != now;
}

double bytes_with_lines(const Snapshot& snapshot) {
  double bytes = 0;
  for (const auto& [holder, share] : snapshot.shares) bytes += holder.stack != 0 ? share.amount : 0;
  return bytes;
}

double heap_bytes_in(const Snapshot& snapshot) {
  double bytes = 0;
  for (const auto& [holder, share] : snapshot.shares) bytes += is_heap(holder) ? share.amount : 0;
  return bytes;
}

/// A family is the processes that may share anonymous pages through fork. Its root is the first
/// member whose parent is outside the family.
std::map<pid_t, ForkRole> fork_roles_in(const TreeMemory& tree_memory) {
  std::map<pid_t, ForkRole> roles;
  std::set<int> families_with_root;
  for (const auto& [pid, usage] : tree_memory.processes()) {
    const auto parent = tree_memory.processes().find(usage.seen.parent);
    const bool has_parent_in_family =
        parent != tree_memory.processes().end() && parent->second.family == usage.family;
    if (has_parent_in_family || !families_with_root.insert(usage.family).second) {
      roles[pid] = ForkRole::fork;
    } else {
      roles[pid] =
          tree_memory.may_share_anonymous_pages(pid) ? ForkRole::family_root : ForkRole::alone;
    }
  }
  return roles;
}

/// Block pages that forks still share with each other, but that the family's root has freed or
/// never had.
Shares kept_by_forks(const std::map<pid_t, ProcessProfile>& processes, const Shares& counted) {
  Shares kept;
  for (const auto& [pid, process] : processes) {
    for (const auto& [holder, share] : process.shared_with_family()) {
      const auto known = counted.find(holder);
      const double more = share.amount - (known != counted.end() ? known->second.amount : 0);
      if (more > 0) kept[holder].amount = std::max(kept[holder].amount, more);
    }
  }
  return kept;
}

/// Attributes the tree's file and shared-memory pages. For each file, the process with the most
/// resident pages gives a lower bound for the tree. The remainder goes into rows with no label.
Shares mapped_shares(const std::map<pid_t, ProcessProfile>& processes, const Resident& levels) {
  std::map<std::uint64_t, const Shares*> largest;
  for (const auto& [pid, process] : processes) {
    for (const auto& [file, shares] : process.mapped()) {
      const Shares*& known = largest[file];
      if (!known || total_of(shares) > total_of(*known)) known = &shares;
    }
  }
  Shares all;
  for (const auto& [file, shares] : largest) add_to(all, *shares);
  const double left = scale_to_fit(all, double(levels.file + levels.shared));
  auto shared_left = static_cast<double>(levels.shared);
  for (const auto& [holder, share] : all)
    shared_left -= holder.kind == RowKind::shared ? share.amount : 0;
  shared_left = std::clamp(shared_left, 0.0, left);
  add_to(all, {RowKind::shared}, shared_left);
  add_to(all, {RowKind::files}, left - shared_left);
  return all;
}

}  // namespace

std::vector<std::string> HostProfiler::add_libraries() const {
  folder_.add_library("libhiwater_host.so", host_library());
  std::vector<std::string> paths{folder_.add_library("libhiwater_host_preload.so", host_preload())};
  const std::string users_preload = environment_variable("LD_PRELOAD").value_or("");
  const auto is_named = [&](const char* name) {
    return users_preload.find(name) != std::string::npos;
  };
  if (is_named("jemalloc") || is_named("tcmalloc") || is_named("mimalloc"))
    paths.push_back(folder_.add_library("libhiwater_new.so", new_library()));
  return paths;
}

void HostProfiler::prepare() {
  run_ = std::make_unique<Run>();
  sweeper_.sweep(folder_.path());
  failures_ = control_->failures;
  control_->dropped_blocks_errno = 0;
  control_->has_sandboxed_process = false;
  control_->headroom_bytes = mib;
}

void HostProfiler::observe_self(const TreeMemory& tree_memory, std::function<void()> on_tick) {
  on_own_tick_ = std::move(on_tick);
  take_snapshot(tree_memory, 0);
}

/// How far the level may rise above the peak's snapshot before a new snapshot is needed.
Bytes HostProfiler::margin() const { return run_->peak_level / 100 + mib; }

void HostProfiler::before_tick(bool is_last) {
  if (on_own_tick_) on_own_tick_();
  last_request_ = control_->snapshot_request.last_requested;
  is_requested_ = is_last || last_request_ != control_->snapshot_request.last_acknowledged;
}

void HostProfiler::record_exits(const TreeMemory& tree_memory) {
  std::vector<pid_t> ended;
  std::optional<AbruptExit> abrupt_exit;
  for (auto& [pid, process] : run_->processes) {
    const auto usage = tree_memory.processes().find(pid);
    if (usage != tree_memory.processes().end() && !usage->second.is_new) continue;
    ended.push_back(pid);
    const auto final_state = process.read_after_exit();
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
Bytes HostProfiler::scan_processes(const TreeMemory& tree_memory) {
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
    level += role == ForkRole::fork ? 0 : process.rss_change();
    anonymous += total_of(process.anonymous());
    has_forks = has_forks || role == ForkRole::fork;
    run_->lacks_page_tables = run_->lacks_page_tables || process.lacks_page_tables();
  }
  run_->levels = tree_memory.levels();
  // Pages that forks share with each other, but not with their parent, are in no process's shares.
  run_->unowned_copies = has_forks ? double(tree_memory.levels().anonymous) - anonymous : 0;
  return level;
}

Snapshot HostProfiler::assemble_snapshot(double seconds) {
  Snapshot snapshot{seconds, mapped_shares(run_->processes, run_->levels)};
  for (const auto& [pid, process] : run_->processes) add_to(snapshot.shares, process.anonymous());
  if (run_->unowned_copies > double(margin())) {
    Shares kept = kept_by_forks(run_->processes, snapshot.shares);
    add_to(snapshot.shares, {RowKind::copied}, scale_to_fit(kept, run_->unowned_copies));
    add_to(snapshot.shares, kept);
  }
  if (auto freed = on_own_tick_ ? snapshot.shares.extract({RowKind::freed}) : Shares::node_type())
    snapshot.shares[{RowKind::earlier}] = freed.mapped();
  return snapshot;
}

void HostProfiler::record_failures(const Snapshot& held) {
  std::optional<FailedRequest>& latest = run_->observations.failed;
  for (const auto& [pid, process] : run_->processes) {
    if (process.failure().number > (latest ? latest->failure.number : 0))
      latest = FailedRequest{process.failure(), held, pid};
  }
}

void HostProfiler::take_snapshot(const TreeMemory& tree_memory, double seconds) {
  const Bytes level = scan_processes(tree_memory);
  Snapshot snapshot = assemble_snapshot(seconds);
  record_failures(snapshot);
  HostObservations& observations = run_->observations;
  if (observations.series.is_due(seconds)) observations.series.add(snapshot);
  // A barely higher level does not replace a peak that has more bytes attributed to lines: the
  // program may have freed its blocks since.
  const bool attributes_as_much =
      bytes_with_lines(snapshot) >= bytes_with_lines(observations.peak) - double(margin());
  if (level <= run_->peak_level + (attributes_as_much ? 0 : margin())) return;
  run_->peak_level = level;
  const Snapshot& last_with_heap =
      observations.before_shutdown ? *observations.before_shutdown : observations.peak;
  if (heap_bytes_in(snapshot) > heap_bytes_in(last_with_heap) + 2.0 * double(margin())) {
    observations.before_shutdown.reset();
  } else if (!attributes_as_much && !observations.before_shutdown) {
    observations.before_shutdown = std::move(observations.peak);
  }
  observations.peak = std::move(snapshot);
}

HostListener::Wait HostProfiler::after_tick(HostSampler& sampler, double seconds) {
  Run& run = *run_;
  const HostLedger& ledger = sampler.ledger();
  const TreeMemory& tree_memory = ledger.tree_memory();
  record_exits(tree_memory);
  const bool is_fork_exiting = has_counter_changed(forks_leaving_, control_->fork_exits);
  if (is_fork_exiting &&
      ledger.level() + tree_memory.uncertainty().total() > ledger.peak() + margin()) {
    sampler.resolve_uncertainty(seconds);
    record_exits(tree_memory);
  }

  const Bytes level = ledger.level();
  run.peak_level = std::min(run.peak_level, ledger.peak());
  const bool is_steady = std::exchange(run.last_level, level) == level;
  const bool is_peak = level > run.peak_level + (is_steady || is_requested_ ? mib / 2 : margin());
  const bool has_failed = has_counter_changed(failures_, control_->failures);
  const bool has_unscanned_process = run.processes.size() < tree_memory.processes().size();
  // A steady peak may end with a kill, and a killed process cannot request a snapshot.
  const bool is_steady_peak = is_steady && level > run.peak_level + 2 * margin();
  const bool is_required = has_failed || is_steady_peak || (is_requested_ && is_peak);
  const bool is_wanted =
      (is_peak || (is_requested_ && has_unscanned_process)) && run.peak_budget.allows(seconds);
  const bool is_due = run.observations.series.is_due(seconds) && run.series_budget.allows(seconds);
  if (level > 0 && (is_required || is_wanted || is_due)) {
    const double before = thread_cpu_seconds();
    take_snapshot(tree_memory, seconds);
    CpuBudget& optional_budget = is_due ? run.series_budget : run.peak_budget;
    (is_required ? run.request_budget : optional_budget)
        .spend(seconds, thread_cpu_seconds() - before);
  }

  // Requests are always served, so over budget it takes a larger rise to trigger a request.
  const Bytes min_rise = run.request_budget.allows(seconds) ? 2 * mib : margin();
  const Bytes headroom_bytes = run.peak_level + min_rise - level;
  // Until every process has its new RSS, only the smaller of the old and new headroom is safe.
  control_->headroom_bytes = std::min<Bytes>(control_->headroom_bytes, headroom_bytes);
  for (auto& [pid, process] : run.processes) process.publish_rss(tree_memory.processes().at(pid));
  control_->min_drop_bytes = margin() / 2 + mib;
  control_->headroom_bytes = headroom_bytes;
  control_->snapshot_request.acknowledge(last_request_);
  if (seconds > run.next_sweep_seconds) {
    sweeper_.sweep(folder_.path());
    run.next_sweep_seconds = seconds + 1 + 0.01 * double(tree_memory.processes().size());
  }
  run.last_seconds = seconds;
  // A lone instrumented process reports its own peaks, so only the timeline needs ticks.
  const double step_seconds = std::clamp(seconds / 48, 0.025, 0.1);
  const bool is_alone = tree_memory.processes().size() == 1 && !run.processes.empty() &&
                        run.processes.begin()->second.is_instrumented();
  return {is_alone ? step_seconds : 0, seconds < 5 ? step_seconds : Ticker::forever};
}

void HostProfiler::explain(Result& result, StackReader& stacks) {
  const std::unique_ptr<Run> run = std::move(run_);
  std::vector<std::string>& caveats = run->observations.caveats;
  if (const int error = control_->dropped_blocks_errno)
    caveats.push_back("some blocks could not be followed, and count as freed: " +
                      describe_trace_file_error(error));
  if (const int error = control_->not_instrumented_errno.exchange(0))
    caveats.push_back("a process was not instrumented: " + describe_trace_file_error(error));
  if (control_->has_sandboxed_process) {
    caveats.emplace_back(
        "a process was not instrumented once it had installed a seccomp filter, which could have "
        "killed it for the profiler's system calls");
  }
  if (control_->new_bypasses_malloc) {
    caveats.emplace_back(
        "the program's allocator has its own `operator new`, whose blocks count as freed; name "
        "that library in hiwater's own LD_PRELOAD to have them followed");
  }
  if (run->lacks_page_tables) {
    caveats.emplace_back(
        "page tables cannot be read here, so lines are charged what they asked for, scaled to fit");
  }
  add_explanation(result, run->observations, stacks, suppressions_);
  if (cpu_) cpu_->explain(result, stacks);
}

}  // namespace hiwater
