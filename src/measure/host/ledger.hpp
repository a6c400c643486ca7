#pragma once

// Turns samples of a process tree into a lower and an upper bound on its peak resident memory.
//
// The lower bound, `peak()`, is what hiwater reports. It is the highest of:
// - the level at any tick (see tree_memory.hpp);
// - a spike between ticks, shown by a rise in one process's VmHWM, on top of what the other
//   processes held throughout;
// - ru_maxrss at the end, which shows growth after a process's last sample.
// The upper bound adds what cannot be ruled out: the level's uncertainty, spikes that overlapped,
// growth that overlapped another process's release, and growth just before an exit. Both only rise,
// unless a page-table scan corrects them.
//
// Example: two processes hold 1 MiB each at two ticks, but their VmHWM has risen to 200 and 300 MiB
// in between. The peak is at least 301 MiB, and at most 500 if the spikes overlapped.

#include <algorithm>
#include <optional>
#include <vector>

#include "measure/host/tree_memory.hpp"
#include "record/record.hpp"

namespace hiwater {

/// How far apart the bounds of a peak may be for it to count as exact.
inline Bytes peak_tolerance(Bytes peak) { return peak / 50 + 4 * mib; }

class HostLedger {
 public:
  void tick(double seconds, const TreeSample& tree_sample);

  /// Ends the measurement. `largest_process_bytes` is the highest ru_maxrss of any exited process.
  void close(Bytes largest_process_bytes, const ProcessShare& command);

  /// Forgets the peak so far. `reset_pid` names a process whose VmHWM starts afresh too.
  void restart(std::optional<pid_t> reset_pid);

  const TreeMemory& tree_memory() const { return tree_memory_; }
  Bytes level() const { return tree_memory_.level(); }

  /// The highest level since `start_interval`.
  Bytes interval_peak() const { return interval_peak_; }
  void start_interval() { interval_peak_ = 0; }

  Bytes peak() const { return peak_.bytes; }

  double peak_seconds() const { return peak_.seconds; }

  /// Largest first. They add up to `peak()`.
  std::vector<ProcessShare> processes_at_peak() const;

  enum class Cause { short_lived, copies, mappings };
  struct UpperBound {
    Bytes bytes = 0;
    Cause cause = Cause::short_lived;

    bool operator<(const UpperBound& other) const { return bytes < other.bytes; }
  };

  /// The most that the peak can have been, and why it may be above `peak()`.
  UpperBound upper_bound() const;

  /// Whether a page-table scan could still bring the two bounds together.
  bool scan_could_close_gap() const {
    return window_.upper_bound.bytes > peak() + peak_tolerance(peak()) / 2;
  }

  /// The most unscanned mapped data of any one process. The peak relies on RSS for those bytes, and
  /// RSS counts a page as often as it is mapped.
  Bytes max_unscanned_mapped() const;

 private:
  using ProcessUsage = TreeMemory::ProcessUsage;
  using UsageByPid = TreeMemory::UsageByPid;

  struct Peak {
    Bytes bytes = 0;
    double seconds = 0;
    std::vector<ProcessShare> tree;
  };

  /// The recent ticks, whose uncertainty a scan can still reduce.
  struct Window {
    UpperBound upper_bound;
    Bytes level = 0;  // The highest level, plus what scans have found since.
    Bytes lost_uncertainty = 0;
    UpperBound upper_bound_if_aliased;  // If all unscanned mapped pages turn out to be aliases.
  };

  /// The last sample of a process that has exited, and may have grown before it did.
  struct LastSample {
    ProcessMemory memory;
    double seconds = 0;
    Bytes maybe_shared = 0;
    std::vector<ProcessShare> tree;
  };

  /// The processes that exited between two ticks. They may have grown after their last samples.
  struct ExitGroup {
    Bytes level = 0;
    Bytes growth = 0;  // The most that they may have added to `level`.
    Bytes size = 0;    // The sum of their exclusive bytes.
    int processes = 0;
    Bytes uncertainty = 0;  // The part of `level` that is only possible copy-on-write.
  };

  template <class BytesOf>
  Peak make_peak(double seconds, BytesOf bytes_of) const;
  void raise_peak(Peak peak);
  void count_spikes(double seconds, const UsageByPid& before);
  void correct_for_aliasing(const UsageByPid& before);
  void record_exits(double seconds, const UsageByPid& before, const TreeSample& tree_sample);
  void raise_upper_bound(UpperBound bound, Bytes unscanned_mapped);
  void count_overlaps(const UsageByPid& before, Uncertainty uncertainty_before,
                      Bytes unscanned_before);
  void update_upper_bound(bool after_scan);

  TreeMemory tree_memory_;
  double seconds_ = 0;
  Bytes interval_peak_ = 0;
  Peak peak_;
  Peak peak_at_mapped_scan_;
  UpperBound final_upper_bound_;
  Window window_;
  Bytes max_high_water_ = 0;
  Bytes max_rss_before_exec_ = 0;  // ru_maxrss outlives an exec, unlike VmHWM.
  Bytes max_aliased_ = 0;
  Bytes previous_faulted_unseen_ = 0;
  std::optional<LastSample> largest_exited_;
  std::vector<ExitGroup> exit_groups_;
};

}  // namespace hiwater
