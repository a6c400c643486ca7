#include "measure/host/sampler.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>

#include "base/system/clock.hpp"
#include "probe/host/proc_view.hpp"

namespace hiwater {
namespace {

const Bytes page_size = ::sysconf(_SC_PAGESIZE);

// A smaller fork, such as a shell's, cannot change the others' PSS by enough to spoil a scan.
constexpr Bytes min_fork_that_delays_a_scan = 16 * mib;
// An idle interpreter still faults in a few pages.
constexpr Bytes max_idle_pages = 64;

const char* explain_gap(HostLedger::Cause cause) {
  switch (cause) {
    case HostLedger::Cause::copies:
      return "forks rewrote pages that could not be counted in time; holding the peak for a second "
             "would settle it";
    case HostLedger::Cause::mappings:
      return "pages that several mappings may share could not be counted in time; holding the peak "
             "for a second would settle it";
    case HostLedger::Cause::short_lived: break;
  }
  return "memory came and went between two samples; a shorter interval would settle it";
}

}  // namespace

bool delegates_its_work(std::string_view program_name) {
  constexpr std::array<std::string_view, 14> clients{
      "docker", "docker-compose", "nerdctl", "kubectl", "podman-remote", "systemd-run", "podman",
      "sbatch", "srun",           "ssh",     "bazel",   "sccache",       "gradle",      "gradlew"};
  return std::find(clients.begin(), clients.end(), program_name) != clients.end();
}

HostSampler::HostSampler(pid_t root, Root counts, std::optional<double> interval_seconds)
    : root_(root), root_counts_(counts), schedule_(interval_seconds) {
  members_.push_back({Process(root_)});
  if (counts == Root::counted) written_at_start_ = bytes_written();
}

/// Adds new descendants to `members_`. Returns how many other pids the machine has allocated.
int HostSampler::add_new_processes(double seconds) {
  // Walk the tree periodically anyway, as some containers fake the last pid in /proc/loadavg.
  if (!births_.any_since_last_call() && seconds < next_walk_seconds_) return 0;
  next_walk_seconds_ = seconds + 1 + 0.02 * static_cast<double>(members_.size());
  std::set<pid_t> known;
  for (const Member& member : members_) known.insert(member.process.pid());
  for (const pid_t pid : descendants_of(root_)) {
    if (!known.contains(pid)) members_.push_back({Process(pid)});
  }
  return std::max(births_.births() - static_cast<int>(members_.size() - known.size()), 0);
}

/// Rereads one process. Returns its churn: how much it may have changed the tree's level. Faults
/// count too, because a copy-on-write fault takes a new page without changing RSS.
Bytes HostSampler::refresh(Member& member) {
  const pid_t pid = member.process.pid();
  const Bytes rss_before = member.memory ? member.memory->resident.total() : 0;
  // `stat` comes first: once it says that exec has happened, `status` is the new program's.
  const auto state = member.process.state();
  if (!state || state->ended) {
    // With hidepid, a child that has changed user is listed, but its files in /proc are hidden.
    if (!state && ::kill(pid_for_signals(pid).value_or(0), 0) != 0 && errno == EPERM)
      hidden_process_ = pid;
    member = {std::move(member.process), state.value_or(ProcessState{}), {}, !state};
    return rss_before;
  }
  const ProcessState before = std::exchange(member.state, *state);
  if (state->ignores_sigchld) {
    pids_ignoring_sigchld_.insert(pid);
  } else {
    pids_ignoring_sigchld_.erase(pid);
  }
  if (pid == root_ && root_counts_ == Root::left_out) return 0;
  if (state->name != before.name && delegates_its_work(state->name))
    delegating_clients_.insert(state->name);
  if (member.memory && !member.was_scanned && state->faults == before.faults &&
      state->approximate_rss_pages == before.approximate_rss_pages && state->faults != 0) {
    return 0;
  }
  if (state->forked_without_exec && !member.memory && pid != root_) {
    Process parent(state->parent);
    if (member.process.shares_address_space_with(parent)) return 0;
  }
  member.memory = member.process.memory();
  const Bytes rss_now = member.memory ? member.memory->resident.total() : 0;
  return std::max(std::abs(rss_now - rss_before), (state->faults - before.faults) * page_size);
}

void HostSampler::record_exit(const ProcessState& last_seen) {
  if (pids_ignoring_sigchld_.contains(last_seen.parent))
    discarded_cpu_seconds_ = discarded_cpu_seconds_.value_or(0) + last_seen.cpu_seconds;
}

ProcessSample HostSampler::make_sample(Member& member, std::set<FileId>& files_counted) {
  const pid_t pid = member.process.pid();
  const ProcessState& state = member.state;
  ProcessSample seen{pid,
                     state.parent,
                     state.name,
                     state.forked_without_exec && pid != root_,
                     *member.memory,
                     state.faults * page_size,
                     state.stack_address};
  if (pid == root_ && root_high_water_) seen.memory.high_water = root_high_water_(seen.memory);
  if (proc_quality() == ProcQuality::sizes_only) {
    // In this sandbox, a change of name is the only sign of an exec.
    seen.forked_without_exec = pid != root_ && state.name == process_name(state.parent);
    seen.faulted.reset();
  }
  for (const auto& [file, size] : member.open_files) {
    seen.open_files += size;
    if (files_counted.insert(file).second) seen.first_to_open += size;
  }
  seen.anonymous_share = std::exchange(member.anonymous_share, std::nullopt);
  seen.mapped_share = std::exchange(member.mapped_share, std::nullopt);
  member.was_scanned = false;
  return seen;
}

void HostSampler::read_members(double seconds, TreeSample tree_sample) {
  tree_sample.never_seen = add_new_processes(seconds);
  const Bytes level_before = ledger_.level();
  const Bytes ceiling_before = ledger_.upper_bound().bytes;
  const bool files_may_have_moved = shared_memory_.has_moved();
  Bytes churn = 0;
  Bytes not_resident = 0;
  std::int64_t faults = 0;
  std::int64_t seen_faults = 0;
  std::set<FileId> files_counted;
  for (Member& member : members_) {
    const ProcessState before = member.state;
    churn += refresh(member);
    if (member.is_gone) record_exit(before);
    if (member.state.cpu_seconds != before.cpu_seconds) member.last_busy_seconds = seconds;
    faults += member.state.faults + member.state.reaped_child_faults;
    if (!member.memory) continue;
    not_resident += member.memory->swapped_or_huge;
    seen_faults += member.state.faults - before.faults;
    const bool may_have_inherited = before.name != member.state.name && !files_counted.empty();
    if (files_may_have_moved || may_have_inherited)
      member.open_files = memory_files_of(member.process.pid());
    tree_sample.processes.push_back(make_sample(member, files_counted));
  }
  std::erase_if(members_, [](const Member& member) { return member.is_gone; });
  // The faults of a child that is reaped in mid-tick are in neither its own count nor its parent's.
  // They reappear at the next tick, so the total is never allowed to fall.
  const bool is_first = faults_ == 0 && root_counts_ == Root::counted;
  tree_sample.faulted_unseen =
      is_first ? 0 : std::max<Bytes>(faults - faults_ - seen_faults, 0) * page_size;
  faults_ = std::max(faults, faults_ + seen_faults);
  ledger_.tick(seconds, tree_sample);
  unmapped_shared_.tick(ledger_.level(), ledger_.tree_memory().levels().shared,
                        shared_memory_.level(),
                        [this] { return bytes_written() - written_at_start_; });
  max_not_resident_ = std::max(max_not_resident_, not_resident);

  for (const auto& [pid, usage] : ledger_.tree_memory().processes()) {
    if (usage.is_new && usage.seen.forked_without_exec &&
        usage.seen.memory.resident.anonymous > min_fork_that_delays_a_scan)
      last_fork_seconds_ = seconds;
  }
  const Bytes rise = ledger_.level() - level_before;
  churn = std::max(churn, std::abs(rise));
  if (churn > max_idle_pages * page_size) last_churn_seconds_ = seconds;
  // Rising means by a quarter in one tick, or in a way that only more ticks can bound.
  const bool is_rising =
      rise > level_before / 4 + mib ||
      ledger_.upper_bound().bytes > ceiling_before + peak_tolerance(ceiling_before) / 2;
  using enum SamplingSchedule::Motion;
  motion_ = std::max(motion_, is_rising ? rising : churn > 0 ? changing : still);
}

Bytes HostSampler::bytes_written() const {
  Bytes sum = 0;
  for (const Member& member : members_) sum += member.process.bytes_written();
  return sum;
}

Bytes HostSampler::bytes_to_scan(bool mapped) const {
  constexpr Bytes bytes_per_process = 4 * mib;  // The fixed cost of opening its /proc files.
  Bytes size = 0;
  for (const auto& [pid, usage] : ledger_.tree_memory().processes()) {
    const Resident& resident = usage.seen.memory.resident;
    if (mapped) size += resident.file + resident.shared + bytes_per_process;
    if (!mapped && ledger_.tree_memory().may_share_anonymous_pages(pid))
      size += resident.total() + bytes_per_process;
  }
  return size;
}

template <class Read>
void HostSampler::run_scan(SamplingSchedule::ScanHistory& history, double seconds, Read read) {
  const double cpu_before = thread_cpu_seconds();
  const bool is_mapped = &history == &mapped_scan_;
  const Bytes size = bytes_to_scan(is_mapped);
  read();
  // Sample again at once: a scan is valid only together with what changed while it ran.
  read_members(seconds, {.after_anonymous_scan = !is_mapped, .after_mapped_scan = is_mapped});
  const double cost = thread_cpu_seconds() - cpu_before;
  const Bytes significant = peak_tolerance(ledger_.peak()) / 2;
  const Bytes gain = ledger_.peak() - std::exchange(history.peak, ledger_.peak());
  const Bytes found = ledger_.tree_memory().found_by_scan();
  // Cheap means less CPU time than the tree spent on faulting those pages in, 0.5 s a GiB, plus the
  // cost of an ordinary scan.
  const bool was_cheap = cost < 0.15 + 0.5 * static_cast<double>(found) / gib;
  schedule_.record_scan(history, size, seconds, cost,
                        gain > significant && found > significant / 4 && was_cheap);
  scan_cpu_seconds_ += cost;
}

void HostSampler::scan_anonymous_pages(double seconds) {
  run_scan(anonymous_scan_, seconds, [this] {
    for (Member& member : members_) {
      const pid_t pid = member.process.pid();
      if (!member.memory || !ledger_.tree_memory().may_share_anonymous_pages(pid)) continue;
      member.anonymous_share = member.process.anonymous_share();
      member.was_scanned = true;
      if (!member.anonymous_share && member.process.memory())
        unreadable_process_ = member.state.name;
    }
  });
}

void HostSampler::scan_mapped_pages(double seconds) {
  run_scan(mapped_scan_, seconds, [this] {
    std::map<FileId, Bytes> open_files;
    for (Member& member : members_) {
      const bool may_have_files =
          member.memory && (member.memory->resident.shared > 0 || !member.open_files.empty());
      if (may_have_files) member.open_files = memory_files_of(member.process.pid());
      open_files.insert(member.open_files.begin(), member.open_files.end());
    }
    MappedPages pages(std::move(open_files));
    for (Member& member : members_) {
      if (!member.memory) continue;
      member.mapped_share = pages.add(member.process.pid());
      member.was_scanned = true;
    }
  });
}

void HostSampler::scan_if_worthwhile(double seconds) {
  if (proc_quality() != ProcQuality::whole) return;
  const TreeMemory& tree_memory = ledger_.tree_memory();
  // A fork that starts or exits in mid-scan invalidates the PSS, so wait after a recent fork.
  if (seconds - last_fork_seconds_ <
      std::min(anonymous_scan_.cpu_seconds_per_byte * double(bytes_to_scan(false)),
               SamplingSchedule::max_wait_for_calm_seconds))
    return;
  const auto urgency_of = [&](Bytes likely, Bytes possible) {
    const Bytes slack = peak_tolerance(ledger_.peak()) / 4;
    const auto could_exceed_peak = [&](Uncertainty more) {
      return scans_below_peak_ || ledger_.level() + more.total() > ledger_.peak() + slack;
    };
    if (likely > slack &&
        (could_exceed_peak(tree_memory.uncertainty()) || ledger_.scan_could_close_gap()))
      return SamplingSchedule::Urgency::urgent;
    return possible > slack / 2 && could_exceed_peak(tree_memory.max_uncertainty())
               ? SamplingSchedule::Urgency::routine
               : SamplingSchedule::Urgency::none;
  };
  const double still_seconds = seconds - last_churn_seconds_;
  SamplingSchedule::Urgency urgency =
      urgency_of(tree_memory.uncertainty().anonymous, tree_memory.max_uncertainty().anonymous);
  if (schedule_.allows(anonymous_scan_, urgency, bytes_to_scan(false), ledger_.level(), seconds,
                       still_seconds))
    scan_anonymous_pages(seconds);

  urgency = urgency_of(tree_memory.uncertainty().mapped, tree_memory.max_uncertainty().mapped);
  if (ledger_.max_unscanned_mapped() > peak_tolerance(ledger_.peak()) / 2)
    urgency = SamplingSchedule::Urgency::urgent;
  if (schedule_.allows(mapped_scan_, urgency, bytes_to_scan(true), ledger_.level(), seconds,
                       still_seconds))
    scan_mapped_pages(seconds);
}

void HostSampler::tick(double seconds) {
  motion_ = SamplingSchedule::Motion::still;
  ledger_.start_interval();
  read_members(seconds, {});
  scan_if_worthwhile(seconds);
}

double HostSampler::wait_after(double seconds, double cpu_seconds) {
  return schedule_.wait_after(
      seconds, std::max(cpu_seconds - std::exchange(scan_cpu_seconds_, 0), 0.0), motion_);
}

void HostSampler::resolve_uncertainty(double seconds) {
  if (proc_quality() != ProcQuality::whole) return;
  const TreeMemory& tree_memory = ledger_.tree_memory();
  if (tree_memory.uncertainty().anonymous > mib) scan_anonymous_pages(seconds);
  if (std::max(tree_memory.max_uncertainty().mapped, ledger_.max_unscanned_mapped()) > 2 * mib)
    scan_mapped_pages(seconds);
}

void HostSampler::restart() {
  ledger_.restart(root_high_water_ ? std::optional(root_) : std::nullopt);
  unmapped_shared_ = {};
  written_at_start_ = bytes_written();
  max_not_resident_ = 0;
  unreadable_process_.clear();
  hidden_process_.reset();
}

Figure HostSampler::peak() const {
  Figure peak = static_cast<double>(ledger_.peak());
  if (proc_quality() == ProcQuality::absent)
    return peak.mark_lower_bound(
        "/proc does not show this process, so this is the largest process alone");
  if (hidden_process_)
    return peak.mark_lower_bound(fmt::format(
        "/proc hides pid {}, which is left out; run hiwater as its user", *hidden_process_));
  const HostLedger::UpperBound upper_bound = ledger_.upper_bound();
  const Bytes max_bytes = std::max(upper_bound.bytes, unmapped_shared_.upper_bound());
  if (max_not_resident_ > peak_tolerance(ledger_.peak())) {
    return peak.mark_lower_bound(
        fmt::format("the host peak is between {} and {}: pages in swap or in hugetlbfs are not "
                    "counted as resident",
                    format_bytes(ledger_.peak()), format_bytes(max_bytes + max_not_resident_)));
  }
  if (max_bytes <= ledger_.peak() + peak_tolerance(ledger_.peak())) return peak;
  std::string why = explain_gap(upper_bound.cause);
  if (proc_quality() == ProcQuality::sizes_only) {
    why = "this sandbox does not tell which pages are shared; a run outside it would settle it";
  } else if (max_bytes > upper_bound.bytes) {
    why =
        "shared memory outlived the processes that filled it; reading it all in one would settle "
        "it";
  } else if (!unreadable_process_.empty() && upper_bound.cause != HostLedger::Cause::short_lived) {
    why = fmt::format("the page tables of {} are closed to this user; root would settle it",
                      unreadable_process_);
  }
  return peak.mark_lower_bound(fmt::format("the host peak is between {} and {}: {}",
                                           format_bytes(ledger_.peak()), format_bytes(max_bytes),
                                           why));
}

std::vector<ProcessShare> HostSampler::live_processes() const {
  std::vector<ProcessShare> alive;
  for (const Member& member : members_) {
    if (!member.memory) continue;
    alive.push_back({member.process.pid(), member.state.name, member.memory->resident.total()});
  }
  return alive;
}

bool HostSampler::has_work_ahead(double idle_since_seconds) const {
  constexpr double min_worker_cpu_seconds = 0.05;
  return std::ranges::any_of(members_, [&](const Member& member) {
    const bool is_idle_worker = member.state.forked_without_exec &&
                                member.state.cpu_seconds >= min_worker_cpu_seconds &&
                                member.last_busy_seconds <= idle_since_seconds;
    return member.memory && !is_idle_worker;
  });
}

double HostSampler::unreaped_cpu_seconds() const {
  double seconds = 0;
  for (const Member& member : members_) {
    if (member.process.pid() != root_) seconds += member.state.cpu_seconds;
  }
  return seconds;
}

}  // namespace hiwater
