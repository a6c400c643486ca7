#pragma once

// Decides when to take a snapshot: a page-table scan that attributes a process tree's resident
// memory to stacks. Scans are slow, so most ticks of the host sampler only compare the tree's level
// (its resident bytes) with the level at the peak's snapshot.
//
// A snapshot is *urgent*, whatever it costs, when an allocation failed, when a process requests one
// at a new peak, or when a new peak holds steady, since a kill gives no warning. Otherwise one is
// taken at the timeline's even steps, and at a new peak, but only within a CPU budget. With the
// budget for urgent ones, those add up to 1% of a core.
//
// A peak can end between ticks, so each tick publishes the *headroom*: how far a process may grow
// before it must request a snapshot, and wait, ahead of a large free or its exit.
//
// Example: the peak's snapshot was at 1000 MiB, so the margin (1% + 1 MiB) is 11 MiB. At a level of
// 900 MiB the headroom is 102 MiB, or 111 MiB if urgent snapshots are over budget. A level that
// rises through 1012 MiB gets a snapshot if the budget allows. Two ticks in a row at 1023 MiB
// always do.

#include <optional>

#include "base/system/cpu_budget.hpp"
#include "base/text/units.hpp"

namespace hiwater {

class SnapshotPolicy {
 public:
  enum class Trigger { urgent, timeline, peak };

  /// What is known at one tick of the host sampler.
  struct Tick {
    double seconds = 0;
    Bytes level = 0;
    bool is_steady = false;     ///< The level is the same as at the last tick.
    bool is_requested = false;  ///< A process is waiting, or the command has ended.
    bool allocation_failed = false;
    bool has_unscanned_process = false;
    bool is_timeline_due = false;
  };

  /// Empty if no snapshot should be taken now.
  std::optional<Trigger> trigger(const Tick& tick) const;

  /// Charges a snapshot's CPU time to the budget of its trigger.
  void charge(Trigger trigger, double seconds, double cpu_seconds);

  /// For a leak verdict, which needs many snapshots more than it needs a low cost.
  void raise_timeline_budget() { timeline_budget_ = {0.15, 0.1}; }

  /// Negative while a peak has no snapshot.
  Bytes headroom(const Tick& tick) const;

  /// How far the level may rise above the peak's snapshot before a new snapshot is needed.
  Bytes margin() const { return peak_level / 100 + mib; }

  Bytes peak_level = 0;  ///< The tree's level when the peak's snapshot was taken.

 private:
  CpuBudget urgent_budget_{0.002, 0.01};
  CpuBudget peak_budget_{0.003, 0.01};
  CpuBudget timeline_budget_{0.005, 0.015};
};

}  // namespace hiwater
