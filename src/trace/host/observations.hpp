#pragma once

// What the profiler keeps of one run. Its size does not depend on the run's length.

#include <algorithm>
#include <optional>

#include "protocol/host_layout.hpp"
#include "trace/host/process_history.hpp"

namespace hiwater {

/// At most 128 evenly spaced snapshots. When the run outgrows them, the step doubles and every
/// other snapshot is dropped.
class SnapshotSeries {
 public:
  bool is_due(double seconds) const {
    return snapshots_.empty() || step_of(seconds) > step_of(snapshots_.back().seconds);
  }

  void add(const Snapshot& snapshot) {
    snapshots_.push_back(compact(snapshot));
    while (step_of(snapshot.seconds) >= max_snapshots) step_seconds_ *= 2;
    const auto is_same_step = [this](const CompactSnapshot& a, const CompactSnapshot& b) {
      return step_of(a.seconds) == step_of(b.seconds);
    };
    snapshots_.erase(std::unique(snapshots_.begin(), snapshots_.end(), is_same_step),
                     snapshots_.end());
  }

  const std::vector<CompactSnapshot>& snapshots() const { return snapshots_; }

 private:
  static constexpr std::int64_t max_snapshots = 128;

  std::int64_t step_of(double seconds) const { return std::int64_t(seconds / step_seconds_); }

  double step_seconds_ = 0.016;
  std::vector<CompactSnapshot> snapshots_;
};

/// The process tree's memory when processes ended without running the exit hook, as when killed.
struct AbruptExit {
  Snapshot snapshot;
  Shares unscanned;             ///< Block bytes that may have become resident since the last scan.
  double largest_bytes = 0;     ///< Anonymous bytes of the largest process that ended.
  trace::Block newest_block{};  ///< That process's last allocation.
};

struct FailedRequest {
  trace::Failure failure;
  Snapshot held;
  pid_t pid;
};

struct HostObservations {
  Snapshot peak;
  /// The previous peak, if only mapped pages have raised the peak since, while blocks were freed.
  std::optional<Snapshot> before_shutdown;
  Shares peak_by_process;  ///< Private pages, labelled by process. Empty unless it was asked for.
  /// For each phase, the blocks that were allocated in it, at the snapshot when they were largest.
  std::map<std::uint32_t, Shares> by_phase;
  /// The first and the last snapshot of a process that profiles itself.
  std::optional<Snapshot> start;
  std::optional<Snapshot> end;
  SnapshotSeries series;
  std::vector<ProcessHistory> histories;  ///< Of the processes that did most work.
  std::vector<AbruptExit> abrupt_exits;   ///< The largest few, largest first.
  std::optional<FailedRequest> failed;
  Labels labels;
  std::vector<std::string> caveats;
};

}  // namespace hiwater
