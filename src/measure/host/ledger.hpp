#pragma once

// The arithmetic of the host peak, apart from the reading of /proc. docs/method.md explains it.

#include <algorithm>
#include <optional>
#include <vector>

#include "measure/host/tree_memory.hpp"
#include "record/record.hpp"

namespace hiwater {

/// How far apart the bounds of a peak may be for it to count as exact.
inline Bytes peak_tolerance(Bytes peak) { return peak / 50 + 4 * mib; }

/// Follows the level from tick to tick, and keeps the least and the most that its peak can have
/// been.
class HostLedger {
 public:
  void tick(double seconds, const TreeSample& tree_sample);

  /// Takes the largest peak of any one process that has ended, which the kernel tells at the end.
  void close(Bytes largest_process_bytes, const ProcessShare& command);

  /// Forgets the peak so far. `reset_pid` names a process whose own peak starts afresh too.
  void restart(std::optional<pid_t> reset_pid);

  const TreeMemory& tree_memory() const { return tree_memory_; }
  Bytes level() const { return tree_memory_.level(); }

  /// The highest level since `start_interval`.
  Bytes recent() const { return recent_; }
  void start_interval() { recent_ = 0; }

  Bytes peak() const { return peak_.bytes; }

  double peak_seconds() const { return peak_.seconds; }

  /// Largest first. They add up to `peak()`.
  std::vector<ProcessShare> processes_at_peak() const;

  enum class Cause { short_lived, copies, mappings };
  struct Ceiling {
    Bytes bytes = 0;
    Cause cause = Cause::short_lived;

    bool operator<(const Ceiling& other) const { return bytes < other.bytes; }
  };

  /// The most that the peak can have been, and why it may be above `peak()`.
  Ceiling ceiling() const;

  /// Whether a pass could still bring the two together.
  bool is_open_to_a_pass() const {
    return window_.ceiling.bytes > peak() + peak_tolerance(peak()) / 2;
  }

  /// What of the peak rests on one process's size, which counts a page as often as it is mapped.
  Bytes unchecked_mappings() const;

 private:
  using ProcessUsage = TreeMemory::ProcessUsage;
  using UsageByPid = TreeMemory::UsageByPid;

  struct Peak {
    Bytes bytes = 0;
    double seconds = 0;
    std::vector<ProcessShare> tree;
  };

  /// The ticks whose doubt a pass can still reduce.
  struct Window {
    Ceiling ceiling;
    Bytes level = 0;  // The highest, with what passes have found since.
    Bytes lost_doubt = 0;
  };

  /// A moment at which one process may have held more than we saw.
  struct LastSight {
    ProcessMemory memory;
    double seconds = 0;
    double unseen_seconds = 0;
    Bytes maybe_shared = 0;
    std::vector<ProcessShare> tree;
  };

  /// Processes that grew on unseen, from `size` of their own together, and ended.
  struct Departure {
    Bytes level = 0;
    Bytes growth = 0;
    Bytes size = 0;
    int processes = 0;
    Bytes doubt = 0;  // The part of the level that they may have copied.
  };

  template <class Part>
  Peak tree_of(double seconds, Part part) const;
  void offer(Peak peak);
  void offer_spikes(double seconds, const UsageByPid& before);
  void take_back_aliased(const UsageByPid& before);
  void note_departures(double seconds, const UsageByPid& before, const TreeSample& tree_sample);
  void follow_ceiling(const UsageByPid& before, Uncertainty doubt_before, bool after_pass);

  TreeMemory tree_memory_;
  double seconds_ = 0;
  Bytes recent_ = 0;
  Peak peak_;
  Peak peak_at_mapped_pass_;
  Peak presumed_;  // It counts only if no pass comes in time to check it.
  Ceiling settled_ceiling_;
  Window window_;
  Bytes highest_water_ = 0;
  Bytes most_aliased_ = 0;
  Bytes unseen_before_ = 0;
  std::optional<LastSight> largest_departed_;
  std::vector<Departure> departures_;
};

}  // namespace hiwater
