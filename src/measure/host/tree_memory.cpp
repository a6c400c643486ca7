#include "measure/host/tree_memory.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

namespace hiwater {
namespace {

using ProcessUsage = TreeMemory::ProcessUsage;

// Fewer faults than this are outweighed by the error of the kernel's counters.
constexpr Bytes min_faulted_for_cow_fraction = 4 * mib;
// The fraction of faults that are copies is assumed to rise by at most this factor after two scans.
// Without that assumption, the peak of a busy pool of Python workers is only a lower bound.
constexpr double cow_fraction_margin = 1.25;
// The dynamic loader maps a few pages of each library twice, which does not count as aliasing.
constexpr Bytes min_aliased = 2 * mib;

/// How far `a` exceeds `b`, or 0.
Bytes excess(Bytes a, Bytes b) { return std::max<Bytes>(a - b, 0); }
const Resident& resident_of(const ProcessUsage& usage) { return usage.seen.memory.resident; }

/// A page fault either raises RSS, or copies an inherited page, or takes a page that is freed
/// again. Returns the bytes of those that did not raise anonymous or shared RSS, or all anonymous
/// RSS if faults are not counted.
Bytes bytes_faulted_without_growth(const ProcessSample& before, const ProcessSample& now) {
  if (!now.faulted) return now.memory.resident.anonymous;
  const auto growth = [&](Bytes Resident::*kind) {
    return excess(now.memory.resident.*kind, before.memory.resident.*kind);
  };
  return excess(*now.faulted - before.faulted.value_or(0),
                growth(&Resident::anonymous) + growth(&Resident::shared));
}

bool has_called_exec(const ProcessSample& before, const ProcessSample& now) {
  if (before.forked_without_exec && !now.forked_without_exec) return true;
  if (before.stack_address != 0 && now.stack_address != 0)
    return before.stack_address != now.stack_address;
  // The address reads as 0 in the middle of an exec, and always if the process is closed to us.
  const bool may_have = before.name != now.name || before.stack_address != 0;
  return may_have && now.memory.high_water < before.memory.high_water;
}

/// False if the parent has called exec since the fork, or has only adopted it.
bool is_copy_of(const ProcessSample& fork, const ProcessSample& parent) {
  return fork.stack_address == 0 || fork.stack_address == parent.stack_address;
}

/// The tree holds at least as much of a kind of page as any one process does. If the sum of the
/// `shares` is less, the difference is attributed to the largest process. Returns the kind's level.
Bytes top_up_largest(TreeMemory::UsageByPid& processes, Bytes Resident::*kind, Bytes shares) {
  ProcessUsage* largest = nullptr;
  for (auto& [pid, usage] : processes) {
    if (usage.aliased > 0 && kind != &Resident::anonymous) continue;
    if (!largest || resident_of(usage).*kind > resident_of(*largest).*kind) largest = &usage;
  }
  const Bytes more = largest ? excess(resident_of(*largest).*kind, shares) : 0;
  if (largest) largest->attributed += more;
  return shares + more;
}

/// A tighter bound for anonymous pages: all exclusive pages, plus the shared pages of the process
/// that has most. This restores the shared pages that a scan misses if a fork frees them mid-scan.
Bytes top_up_largest_sharer(TreeMemory::UsageByPid& processes, Bytes shares) {
  const auto shared_bytes_of = [](const ProcessUsage& usage) {
    return resident_of(usage).anonymous - usage.exclusive;
  };
  ProcessUsage* largest = nullptr;
  Bytes exclusive = 0;
  for (auto& [pid, usage] : processes) {
    exclusive += usage.exclusive;
    if (!largest || shared_bytes_of(usage) > shared_bytes_of(*largest)) largest = &usage;
  }
  const Bytes more = largest ? excess(exclusive + shared_bytes_of(*largest), shares) : 0;
  if (largest) largest->attributed += more;
  return shares + more;
}

}  // namespace

ProcessUsage TreeMemory::start_tracking(const ProcessSample& seen, UsageByPid& now) {
  const Resident& resident = seen.memory.resident;
  ProcessUsage usage{.seen = seen, .file = {0, resident.file}, .shared = {0, resident.shared}};
  const auto parent = now.find(seen.parent);
  if (!seen.forked_without_exec) {
    usage.family = ++last_family_;
    usage.anon_pss = usage.exclusive = resident.anonymous;
  } else if (parent == now.end() || !is_copy_of(seen, parent->second.seen)) {
    unattributed_.anonymous += resident.anonymous;
  } else {
    // A fork cannot have inherited more than its parent ever had.
    const ProcessMemory& source = parent->second.seen.memory;
    usage.family = parent->second.family;
    usage.anon_pss = usage.exclusive = excess(
        resident.anonymous, source.high_water - source.resident.file - source.resident.shared);
    const Bytes growth = excess(resident.anonymous, source.resident.anonymous);
    usage.faulted_without_growth =
        excess(std::max(seen.faulted.value_or(resident.anonymous), growth), usage.anon_pss);
    parent->second.exclusive = 0;
  }
  return usage;
}

/// Assumes that the most recently mapped pages are unmapped first.
void TreeMemory::follow_mapping(MappedUsage& mapping, Bytes change) {
  const Bytes from_share = std::min(excess(-change, mapping.unscanned), mapping.share);
  mapping.unscanned = excess(mapping.unscanned, -change);
  mapping.share -= from_share;
  unmapped_since_scan_ += from_share;
  unattributed_.mapped += from_share;
}

ProcessUsage TreeMemory::carry_forward(ProcessUsage usage, const ProcessSample& seen) {
  const Resident before = resident_of(usage);
  const Resident& now = seen.memory.resident;
  const Bytes change = now.anonymous - before.anonymous;
  unattributed_.anonymous +=
      std::min(excess(-change, usage.exclusive), usage.anon_pss - usage.exclusive);
  usage.anon_pss = excess(usage.anon_pss, -change);
  usage.exclusive = excess(usage.exclusive, -change);
  usage.faulted_without_growth += bytes_faulted_without_growth(usage.seen, seen);
  follow_mapping(usage.file, now.file - before.file);
  follow_mapping(usage.shared, now.shared - before.shared);
  lost_uncertainty_ += std::min(excess(before.file + before.shared, now.file + now.shared),
                                usage.uncertainty.mapped);
  usage.seen = seen;
  usage.is_new = false;
  return usage;
}

void TreeMemory::stop_tracking(const ProcessUsage& gone) {
  unattributed_.anonymous += gone.anon_pss - gone.exclusive;
  unattributed_.mapped += excess(gone.file.share, gone.seen.memory.code) + gone.shared.share;
  unmapped_since_scan_ += gone.file.share + gone.shared.share;
  lost_uncertainty_ += gone.uncertainty.total();
}

void TreeMemory::apply_anonymous_scan(const UsageByPid& before) {
  // PSS adds up only if every process that shares a page was scanned, and none started or exited
  // during the scan.
  bool is_complete = true;
  Bytes unresolved = 0;
  for (const auto& [pid, usage] : before) {
    if (!processes_.contains(pid) && may_share_anonymous_pages(pid))
      unresolved += resident_of(usage).anonymous;
  }
  for (const auto& [pid, usage] : processes_) {
    if (usage.is_new && (usage.seen.forked_without_exec || before.contains(pid)))
      unresolved += resident_of(usage).anonymous;
    if (!usage.is_new && !usage.seen.anonymous_share && may_share_anonymous_pages(pid))
      is_complete = false;
    // If this process freed shared pages mid-scan, the PSS of those scanned earlier is too low.
    if (!usage.is_new && usage.seen.anonymous_share) {
      const Bytes min_rss =
          std::min(resident_of(usage).anonymous, usage.seen.anonymous_share->resident);
      unresolved +=
          excess(resident_of(before.at(pid)).anonymous - before.at(pid).exclusive, min_rss);
    }
  }

  Bytes found = 0;
  Bytes faulted_without_growth = 0;
  for (auto& [pid, usage] : processes_) {
    const auto& scanned = usage.seen.anonymous_share;
    if (!scanned || usage.is_new) continue;
    const Bytes growth_since_scan = resident_of(usage).anonymous - scanned->resident;
    usage.exclusive = excess(scanned->exclusive, -growth_since_scan);
    const Bytes share = is_complete ? excess(scanned->proportional, -growth_since_scan)
                                    : std::max(usage.anon_pss, usage.exclusive);
    found += share - std::exchange(usage.anon_pss, share);
    const Bytes earlier = before.at(pid).faulted_without_growth;
    faulted_without_growth += earlier;
    usage.faulted_without_growth = excess(usage.faulted_without_growth, earlier);
  }

  // Pages that the scan found exclusive are shared with any child that was forked since.
  for (const auto& [pid, usage] : processes_) {
    if (usage.is_new && usage.seen.forked_without_exec && processes_.contains(usage.seen.parent))
      processes_.at(usage.seen.parent).exclusive = 0;
  }

  cow_fractions_[0] = std::exchange(cow_fractions_[1], std::nullopt);
  if (is_complete && faulted_without_growth >= min_faulted_for_cow_fraction)
    cow_fractions_[1] = std::clamp(double(found) / double(faulted_without_growth), 0.0, 1.0);
  unattributed_.anonymous = unresolved + (is_complete ? 0 : excess(unattributed_.anonymous, found));
}

void TreeMemory::apply_mapped_scan(const UsageByPid& before) {
  unattributed_.mapped = unmapped_since_scan_ = 0;
  open_files_at_scan_ = open_files_;
  for (const auto& [pid, usage] : before) {
    // The scan may have counted shared pages for a process that has exited since.
    if (!processes_.contains(pid))
      unmapped_since_scan_ += resident_of(usage).file + resident_of(usage).shared;
  }
  for (auto& [pid, usage] : processes_) {
    const Resident& now = resident_of(usage);
    const auto& scanned = usage.seen.mapped_share;
    if (!scanned || usage.is_new) {
      usage.file = {0, now.file};
      usage.shared = {0, now.shared};
      continue;
    }
    const Resident& earlier = resident_of(before.at(pid));
    const auto after_scan = [](Bytes share, Bytes was, Bytes is) {
      return MappedUsage{std::min(share, is), excess(is, was)};
    };
    usage.file = after_scan(scanned->file, earlier.file, now.file);
    usage.shared = after_scan(scanned->shared, earlier.shared, now.shared);
    usage.shared.unscanned =
        std::min(usage.shared.unscanned + scanned->in_open_files, now.shared - usage.shared.share);
    usage.in_open_files = scanned->in_open_files;
    if (scanned->aliased > min_aliased) usage.aliased = std::max(usage.aliased, scanned->aliased);
  }
}

bool TreeMemory::may_share_anonymous_pages(pid_t pid) const {
  const auto usage = processes_.find(pid);
  return usage == processes_.end() || family_sizes_.contains(0) ||
         family_sizes_.at(usage->second.family) > 1;
}

void TreeMemory::reset_high_water(pid_t pid) {
  if (const auto usage = processes_.find(pid); usage != processes_.end())
    usage->second.seen.memory.high_water = resident_of(usage->second).total();
}

/// The last process of a fork family owns all of its anonymous pages, so it needs no scan.
void TreeMemory::resolve_sole_owners() {
  bool any_shares = false;
  for (auto& [pid, usage] : processes_) {
    if (may_share_anonymous_pages(pid)) {
      any_shares = true;
      continue;
    }
    const Bytes all = resident_of(usage).anonymous;
    unattributed_.anonymous = excess(unattributed_.anonymous, all - usage.anon_pss);
    usage.anon_pss = usage.exclusive = all;
    usage.faulted_without_growth = 0;
  }
  if (any_shares) return;
  unattributed_.anonymous = 0;
  cow_fractions_ = {};
}

void TreeMemory::compute_levels() {
  Resident shares;
  for (auto& [pid, usage] : processes_) {
    const Resident own{usage.anon_pss, usage.file.share,
                       usage.shared.share + usage.seen.first_to_open};
    usage.attributed = own.total();
    shares += own;
  }
  // A fork whose parent is unknown may share pages that another process counts as exclusive.
  const bool has_orphans = family_sizes_.contains(0);
  levels_ = {has_orphans ? top_up_largest(processes_, &Resident::anonymous, shares.anonymous)
                         : top_up_largest_sharer(processes_, shares.anonymous),
             top_up_largest(processes_, &Resident::file, shares.file),
             top_up_largest(processes_, &Resident::shared, shares.shared)};
  shares_ = shares;
}

void TreeMemory::compute_uncertainty() {
  const double max_cow_fraction = std::min(
      cow_fraction_margin * std::max(cow_fractions_[0].value_or(1), cow_fractions_[1].value_or(1)),
      1.0);
  std::array<Bytes, 2> top_file_rss{};
  mapped_data_ = 0;
  for (const auto& [pid, usage] : processes_) {
    mapped_data_ = std::max(mapped_data_, resident_of(usage).file - usage.seen.memory.code);
    top_file_rss[1] = std::max(top_file_rss[1], std::min(top_file_rss[0], resident_of(usage).file));
    top_file_rss[0] = std::max(top_file_rss[0], resident_of(usage).file);
  }

  Resident summed_rss{.shared = open_files_};
  Resident likely = shares_;
  Resident possible = shares_;
  for (auto& entry : processes_) {
    ProcessUsage& usage = entry.second;
    const Resident& resident = resident_of(usage);
    const auto copies = [&](double cow_fraction) {
      return std::min(static_cast<Bytes>(cow_fraction * double(usage.faulted_without_growth)),
                      resident.anonymous - usage.exclusive);
    };
    // Assume that other processes map the same code, and that shared memory is in the open files.
    const Bytes others_files = top_file_rss[resident.file == top_file_rss[0] ? 1 : 0];
    const Bytes scanned_file = resident.file - usage.file.unscanned;
    const Bytes file = excess(usage.file.unscanned,
                              excess(std::min(usage.seen.memory.code, others_files), scanned_file));
    const Bytes still_open = excess(usage.in_open_files, excess(open_files_at_scan_, open_files_));
    const Bytes shared =
        excess(usage.shared.unscanned, std::max(usage.seen.open_files, still_open));
    usage.uncertainty = {copies(max_cow_fraction), file + shared};
    summed_rss += resident;
    likely += {usage.uncertainty.anonymous, file, shared};
    possible += {copies(1), usage.file.unscanned, excess(usage.shared.unscanned, still_open)};
  }

  // The uncertainty is capped by summed RSS, which is the level if no page is shared.
  const auto excess_over_level = [&](const Resident& estimate, Bytes unattributed_mapped) {
    const auto gap = [&](Bytes Resident::*kind) {
      return excess(std::min(estimate.*kind, summed_rss.*kind), levels_.*kind);
    };
    const Bytes mapped_levels = levels_.file + levels_.shared;
    return Uncertainty{
        excess(std::min(estimate.anonymous + unattributed_.anonymous, summed_rss.anonymous),
               levels_.anonymous),
        std::min(gap(&Resident::file) + gap(&Resident::shared) + unattributed_mapped,
                 excess(summed_rss.file + summed_rss.shared, mapped_levels))};
  };
  uncertainty_ = excess_over_level(likely, unattributed_.mapped);
  max_uncertainty_ = excess_over_level(possible, unmapped_since_scan_);
}

TreeMemory::UsageByPid TreeMemory::update(const TreeSample& tree_sample) {
  lost_uncertainty_ = open_files_ = 0;
  UsageByPid now;
  for (const ProcessSample& seen : tree_sample.processes) {
    const auto known = processes_.find(seen.pid);
    const bool is_same_program =
        known != processes_.end() && !has_called_exec(known->second.seen, seen);
    now.emplace(seen.pid,
                is_same_program ? carry_forward(known->second, seen) : start_tracking(seen, now));
    open_files_ += seen.first_to_open;
  }
  UsageByPid before = std::exchange(processes_, std::move(now));
  Bytes shared_by_gone = 0;
  Bytes copies_of_survivors = 0;
  for (const auto& [pid, usage] : before) {
    if (const auto same = processes_.find(pid); same == processes_.end() || same->second.is_new) {
      stop_tracking(usage);
      shared_by_gone += resident_of(usage).anonymous - usage.exclusive;
    } else {
      copies_of_survivors += usage.uncertainty.anonymous;
    }
  }
  // A survivor's copy added to the level only while the original was held, so no scan can find it.
  lost_uncertainty_ += std::min(shared_by_gone, copies_of_survivors);
  family_sizes_.clear();
  for (const auto& [pid, usage] : processes_) ++family_sizes_[usage.family];
  resolve_sole_owners();
  compute_levels();

  const Bytes level_before_scans = level();
  if (tree_sample.after_anonymous_scan) apply_anonymous_scan(before);
  if (tree_sample.after_mapped_scan) apply_mapped_scan(before);
  if (tree_sample.after_anonymous_scan || tree_sample.after_mapped_scan) {
    resolve_sole_owners();
    compute_levels();
  }
  found_by_scan_ = excess(level(), level_before_scans);
  compute_uncertainty();
  return before;
}

}  // namespace hiwater
