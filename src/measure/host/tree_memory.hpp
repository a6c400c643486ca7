#pragma once

// Computes the "level" of a process tree: its resident memory, with each page counted once.
//
// Summed RSS counts a shared page once for each process. PSS does not, but it needs a page-table
// scan (smaps_rollup for anonymous pages, pagemap for mapped files), which is too slow for every
// tick. So each process has a share that a scan sets, and that cheap counters adjust in between:
// - After exec, all anonymous RSS is the process's own. A fork's share starts at 0 and follows its
//   growth.
// - A copy-on-write (COW) fault takes a new page but leaves RSS unchanged, so faults that did not
//   raise RSS bound how much was copied.
// - A newly mapped file or shmem page may already be counted for another process.
// The level is a lower bound. What the last two cases may add is the uncertainty, which the next
// scan resolves. Nothing here reads /proc: HostSampler does that.
//
// Example: a process with 400 MiB forks, and the child faults 200 MiB without growing. Summed RSS
// is 800 MiB, the level is 400 and the uncertainty 200. If a scan then finds a PSS of 300 MiB for
// each, the faults were copies and the level becomes 600. If it finds 200 each, it stays 400.

#include <array>
#include <map>
#include <string>

#include "measure/host/process_sample.hpp"

namespace hiwater {

/// How much more than its level the tree may hold.
struct Uncertainty {
  Bytes anonymous = 0;  ///< Pages that forks may have copied.
  Bytes mapped = 0;     ///< Mapped pages that may be new to the tree.

  Bytes total() const { return anonymous + mapped; }
};

/// The tree's memory at the latest tick.
class TreeMemory {
 public:
  /// A process's use of one kind of mapped page: files, or shared memory.
  struct MappedUsage {
    Bytes share = 0;      ///< Pages that the last scan counted for this process.
    Bytes unscanned = 0;  ///< Mapped since the last scan, so perhaps counted for another.
  };

  struct ProcessUsage {
    ProcessSample seen;   ///< The latest sample.
    int family = 0;       ///< Equal for forks that may share anonymous pages. 0: unknown.
    Bytes anon_pss = 0;   ///< Its share of anonymous pages. A scan sets it to the PSS.
    Bytes exclusive = 0;  ///< The part of `anon_pss` that no other process maps.
    Bytes faulted_without_growth = 0;  ///< Since the last scan. An upper bound on copied bytes.
    MappedUsage file;
    MappedUsage shared;
    Bytes in_open_files = 0;  ///< Mapped pages of open memfds and /dev/shm files, counted whole.
    Bytes aliased = 0;        ///< The most that a scan found mapped twice, so twice in its RSS.
    bool is_new = true;       ///< It started, or called exec, since the previous tick.

    Bytes attributed = 0;  ///< Its part of the level. These add up to `level()`.
    Uncertainty uncertainty;
  };
  using UsageByPid = std::map<pid_t, ProcessUsage>;

  /// Returns each process's usage as it was before this sample.
  UsageByPid update(const TreeSample& tree_sample);

  const UsageByPid& processes() const { return processes_; }
  Bytes level() const { return levels_.total(); }
  /// The level, split into anonymous, file and shared memory.
  const Resident& levels() const { return levels_; }

  /// The largest file-backed RSS of any one process, not counting its code.
  Bytes mapped_data() const { return mapped_data_; }

  /// What the level plausibly misses. It sets the upper bound of a peak.
  Uncertainty uncertainty() const { return uncertainty_; }
  /// The mapped pages in the level and its uncertainty that no scan has checked for aliasing.
  Bytes unscanned_mapped() const {
    return levels_.file + levels_.shared - shares_.file - shares_.shared + uncertainty_.mapped;
  }
  /// The worst case that the counters allow. It is only used to schedule scans.
  Uncertainty max_uncertainty() const { return max_uncertainty_; }

  /// Uncertainty that the last update dropped unresolved, as processes exited or unmapped pages.
  Bytes lost_uncertainty() const { return lost_uncertainty_; }
  /// What the scans in the last update added to the level.
  Bytes found_by_scan() const { return found_by_scan_; }

  bool may_share_anonymous_pages(pid_t pid) const;

  /// Sets the recorded VmHWM of a process to its current RSS.
  void reset_high_water(pid_t pid);

 private:
  ProcessUsage start_tracking(const ProcessSample& seen, UsageByPid& now);
  ProcessUsage carry_forward(ProcessUsage usage, const ProcessSample& seen);
  void follow_mapping(MappedUsage& mapping, Bytes change);
  void stop_tracking(const ProcessUsage& gone);
  void apply_anonymous_scan(const UsageByPid& before);
  void apply_mapped_scan(const UsageByPid& before);
  void resolve_sole_owners();
  void compute_levels();
  void compute_uncertainty();

  UsageByPid processes_;
  std::map<int, int> family_sizes_;
  int last_family_ = 0;
  Uncertainty unattributed_;  // Released shares of pages that other processes may still map.
  Bytes unmapped_since_scan_ = 0;
  Bytes open_files_ = 0;
  Bytes open_files_at_scan_ = 0;
  /// For each of the last two scans, the fraction of `faulted_without_growth` that turned out to be
  /// copies.
  std::array<std::optional<double>, 2> cow_fractions_;

  Resident shares_;
  Resident levels_;
  Bytes mapped_data_ = 0;
  Uncertainty uncertainty_;
  Uncertainty max_uncertainty_;
  Bytes lost_uncertainty_ = 0;
  Bytes found_by_scan_ = 0;
};

}  // namespace hiwater
