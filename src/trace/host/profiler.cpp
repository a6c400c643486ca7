#include "trace/host/profiler.hpp"

#include "base/system/clock.hpp"
#include "base/system/environment.hpp"
#include "trace/host/explanation.hpp"
#include "trace/injected_libraries.hpp"

namespace hiwater {

namespace {

bool has_moved_on(std::uint32_t& known, std::uint32_t now) {
  return std::exchange(known, now) != now;
}

double bytes_with_lines(const Snapshot& snapshot) {
  double bytes = 0;
  for (const auto& [holder, share] : snapshot.shares) bytes += holder.stack != 0 ? share.amount : 0;
  return bytes;
}

double heap_in(const Snapshot& snapshot) {
  double bytes = 0;
  for (const auto& [holder, share] : snapshot.shares) bytes += is_heap(holder) ? share.amount : 0;
  return bytes;
}

/// A family's eldest is its first member whose parent is not of it.
std::map<pid_t, Kin> kin_in(const TreeMemory& tree_memory) {
  std::map<pid_t, Kin> kin;
  std::set<int> headed;
  for (const auto& [pid, account] : tree_memory.accounts()) {
    const auto parent = tree_memory.accounts().find(account.seen.parent);
    const bool has_elder =
        parent != tree_memory.accounts().end() && parent->second.family == account.family;
    if (has_elder || !headed.insert(account.family).second) {
      kin[pid] = Kin::fork;
    } else {
      kin[pid] = tree_memory.may_share_anonymous_pages(pid) ? Kin::eldest : Kin::alone;
    }
  }
  return kin;
}

/// What forks still share with each other of blocks that their eldest has freed, or never had.
Shares kept_by_forks(const std::map<pid_t, ProcessProfile>& processes, const Shares& counted) {
  Shares kept;
  for (const auto& [pid, process] : processes) {
    for (const auto& [holder, share] : process.in_common()) {
      const auto known = counted.find(holder);
      const double more = share.amount - (known != counted.end() ? known->second.amount : 0);
      if (more > 0) kept[holder].amount = std::max(kept[holder].amount, more);
    }
  }
  return kept;
}

/// Of each file, the tree holds at least what any one process has.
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
  const double left = fit_into(all, double(levels.file + levels.shared));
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
  const std::string theirs = environment_variable("LD_PRELOAD").value_or("");
  const auto is_named = [&](const char* name) { return theirs.find(name) != std::string::npos; };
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
  control_->headroom = mib;
}

void HostProfiler::observe_self(const TreeMemory& tree_memory, std::function<void()> on_tick) {
  on_own_tick_ = std::move(on_tick);
  look(tree_memory, 0);
}

/// How far the level may rise above the snapshot of the peak before another is needed.
Bytes HostProfiler::margin() const { return run_->peak_level / 100 + mib; }

void HostProfiler::before_tick(bool is_last) {
  if (on_own_tick_) on_own_tick_();
  asked_ = control_->snapshot_request.asked;
  is_asked_ = is_last || asked_ != control_->snapshot_request.answered;
}

void HostProfiler::note_endings(const TreeMemory& tree_memory) {
  std::vector<pid_t> ended;
  std::optional<Death> death;
  for (auto& [pid, process] : run_->processes) {
    const auto account = tree_memory.accounts().find(pid);
    if (account != tree_memory.accounts().end() && !account->second.is_new) continue;
    ended.push_back(pid);
    const auto remains = process.after_its_end();
    if (!remains) continue;
    if (!death) death = Death{};
    add_to(death->unread, remains->unread);
    if (const double size = total_of(process.anonymous()); size > death->size) {
      death->size = size;
      death->newest = remains->newest;
    }
  }
  if (death) {
    death->known = assemble(run_->last_seconds);
    note_failures(death->known);
    std::vector<Death>& deaths = run_->seen.deaths;
    const auto is_larger = [&](const Death& other) { return other.size > death->size; };
    deaths.insert(std::partition_point(deaths.begin(), deaths.end(), is_larger), std::move(*death));
    if (deaths.size() > 8) deaths.pop_back();
  }
  for (const pid_t pid : ended) run_->processes.erase(pid);
}

/// Returns the level as it was by the end of the look.
Bytes HostProfiler::look_at_processes(const TreeMemory& tree_memory) {
  Bytes level = tree_memory.level();
  bool has_forks = false;
  double anonymous = 0;
  for (const auto& [pid, kin] : kin_in(tree_memory)) {
    const TreeMemory::ProcessUsage& account = tree_memory.accounts().at(pid);
    const auto parent = tree_memory.accounts().find(account.seen.parent);
    const Bytes inherited =
        std::min(account.seen.memory.resident.anonymous,
                 (parent != tree_memory.accounts().end() ? parent->second : account)
                     .seen.memory.resident.anonymous);
    ProcessProfile& process =
        run_->processes.try_emplace(pid, pid, inherited, folder_.path(), run_->seen.labels)
            .first->second;
    process.look(account, kin, is_asked_);
    level += kin == Kin::fork ? 0 : process.drift();
    anonymous += total_of(process.anonymous());
    has_forks = has_forks || kin == Kin::fork;
    run_->lacks_page_tables = run_->lacks_page_tables || process.lacks_page_tables();
  }
  run_->levels = tree_memory.levels();
  // Pages that forks share with each other and not with their parent are nobody's alone.
  run_->unowned_copies = has_forks ? double(tree_memory.levels().anonymous) - anonymous : 0;
  return level;
}

Snapshot HostProfiler::assemble(double seconds) {
  Snapshot snapshot{seconds, mapped_shares(run_->processes, run_->levels)};
  for (const auto& [pid, process] : run_->processes) add_to(snapshot.shares, process.anonymous());
  if (run_->unowned_copies > double(margin())) {
    Shares kept = kept_by_forks(run_->processes, snapshot.shares);
    add_to(snapshot.shares, {RowKind::copied}, fit_into(kept, run_->unowned_copies));
    add_to(snapshot.shares, kept);
  }
  if (auto freed = on_own_tick_ ? snapshot.shares.extract({RowKind::freed}) : Shares::node_type())
    snapshot.shares[{RowKind::earlier}] = freed.mapped();
  return snapshot;
}

void HostProfiler::note_failures(const Snapshot& held) {
  std::optional<FailedRequest>& kept = run_->seen.failed;
  for (const auto& [pid, process] : run_->processes) {
    if (process.failure().number > (kept ? kept->failure.number : 0))
      kept = FailedRequest{process.failure(), held, pid};
  }
}

void HostProfiler::look(const TreeMemory& tree_memory, double seconds) {
  const Bytes level = look_at_processes(tree_memory);
  Snapshot snapshot = assemble(seconds);
  note_failures(snapshot);
  HostObservations& seen = run_->seen;
  if (seen.series.is_due(seconds)) seen.series.add(snapshot);
  // A level that has barely risen may be that of a program that has since freed it all.
  const bool explains_as_much =
      bytes_with_lines(snapshot) >= bytes_with_lines(seen.peak) - double(margin());
  if (level <= run_->peak_level + (explains_as_much ? 0 : margin())) return;
  run_->peak_level = level;
  const Snapshot& last_full = seen.before_clearing ? *seen.before_clearing : seen.peak;
  if (heap_in(snapshot) > heap_in(last_full) + 2.0 * double(margin())) {
    seen.before_clearing.reset();
  } else if (!explains_as_much && !seen.before_clearing) {
    seen.before_clearing = std::move(seen.peak);
  }
  seen.peak = std::move(snapshot);
}

HostListener::Wait HostProfiler::after_tick(HostSampler& sampler, double seconds) {
  Run& run = *run_;
  const HostLedger& ledger = sampler.ledger();
  const TreeMemory& tree_memory = ledger.tree_memory();
  note_endings(tree_memory);
  const bool is_fork_leaving = has_moved_on(forks_leaving_, control_->forks_leaving);
  if (is_fork_leaving && ledger.level() + tree_memory.doubt().total() > ledger.peak() + margin()) {
    sampler.settle(seconds);
    note_endings(tree_memory);
  }

  const Bytes level = ledger.level();
  run.peak_level = std::min(run.peak_level, ledger.peak());
  const bool is_at_rest = std::exchange(run.last_level, level) == level;
  const bool is_peak = level > run.peak_level + (is_at_rest || is_asked_ ? mib / 2 : margin());
  const bool has_failed = has_moved_on(failures_, control_->failures);
  const bool has_stranger = run.processes.size() < tree_memory.accounts().size();
  // A peak that is being held may end with a kill, and then nobody asks.
  const bool is_held = is_at_rest && level > run.peak_level + 2 * margin();
  const bool must = has_failed || is_held || (is_asked_ && is_peak);
  const bool should = (is_peak || (is_asked_ && has_stranger)) && run.peak_budget.allows(seconds);
  const bool is_due = run.seen.series.is_due(seconds) && run.series_budget.allows(seconds);
  if (level > 0 && (must || should || is_due)) {
    const double before = thread_cpu_seconds();
    look(tree_memory, seconds);
    CpuBudget& unasked = is_due ? run.series_budget : run.peak_budget;
    (must ? run.request_budget : unasked).spend(seconds, thread_cpu_seconds() - before);
  }

  // A request is always met, so the budget decides how small a rise is worth one.
  const Bytes least_rise = run.request_budget.allows(seconds) ? 2 * mib : margin();
  const Bytes headroom = run.peak_level + least_rise - level;
  // Until all know their new sizes, only the smaller is safe.
  control_->headroom = std::min<Bytes>(control_->headroom, headroom);
  for (auto& [pid, process] : run.processes) process.tell_size(tree_memory.accounts().at(pid));
  control_->least_fall = margin() / 2 + mib;
  control_->headroom = headroom;
  control_->snapshot_request.answer(asked_);
  if (seconds > run.next_sweep_seconds) {
    sweeper_.sweep(folder_.path());
    run.next_sweep_seconds = seconds + 1 + 0.01 * double(tree_memory.accounts().size());
  }
  run.last_seconds = seconds;
  // A process that is alone tells of its own peaks, so only the timeline needs ticks.
  const double step = std::clamp(seconds / 48, 0.025, 0.1);
  const bool is_alone = tree_memory.accounts().size() == 1 && !run.processes.empty() &&
                        run.processes.begin()->second.is_entered();
  return {is_alone ? step : 0, seconds < 5 ? step : Ticker::forever};
}

void HostProfiler::explain(Result& result, StackReader& stacks) {
  const std::unique_ptr<Run> run = std::move(run_);
  std::vector<std::string>& caveats = run->seen.caveats;
  if (const int error = control_->dropped_blocks_errno)
    caveats.push_back("some blocks could not be followed, and count as freed: " +
                      why_files_were_out_of_reach(error));
  if (const int error = control_->not_instrumented_errno.exchange(0))
    caveats.push_back("a process was not instrumented: " + why_files_were_out_of_reach(error));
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
  add_explanation(result, run->seen, stacks, suppressed_);
  if (cpu_) cpu_->explain(result, stacks);
}

}  // namespace hiwater
