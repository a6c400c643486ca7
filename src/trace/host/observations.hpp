#pragma once

// What the profiler keeps of one run. Its size does not depend on the run's length.

#include <algorithm>
#include <optional>

#include "protocol/host_layout.hpp"
#include "trace/host/snapshot.hpp"

namespace hiwater {

/// Snapshots at even steps. When they run out, every other one goes.
class SnapshotSeries {
 public:
  struct Cell {
    Holder holder;
    float bytes;
    float requested;
    float variance;
  };
  struct Moment {
    double seconds;
    std::vector<Cell> cells;
  };

  static Moment moment_of(const Snapshot& snapshot) {
    Moment moment{snapshot.seconds};
    moment.cells.reserve(snapshot.shares.size());
    for (const auto& [holder, share] : snapshot.shares)
      moment.cells.push_back(
          {holder, float(share.amount), float(share.requested), float(share.variance)});
    return moment;
  }

  bool is_due(double seconds) const {
    return moments_.empty() || step_of(seconds) > step_of(moments_.back().seconds);
  }

  void add(const Snapshot& snapshot) {
    moments_.push_back(moment_of(snapshot));
    while (step_of(snapshot.seconds) >= most_moments) step_seconds_ *= 2;
    const auto is_same_step = [this](const Moment& a, const Moment& b) {
      return step_of(a.seconds) == step_of(b.seconds);
    };
    moments_.erase(std::unique(moments_.begin(), moments_.end(), is_same_step), moments_.end());
  }

  const std::vector<Moment>& moments() const { return moments_; }

 private:
  static constexpr std::int64_t most_moments = 128;

  std::int64_t step_of(double seconds) const { return std::int64_t(seconds / step_seconds_); }

  double step_seconds_ = 0.016;
  std::vector<Moment> moments_;
};

/// The tree as processes ended without warning.
struct Death {
  Snapshot known;
  Shares unread;          ///< Blocks that may have been filled since they were last read.
  double size = 0;        ///< Of the largest of them.
  trace::Block newest{};  ///< Of that one.
};

struct FailedRequest {
  trace::Failure failure;
  Snapshot held;
  pid_t pid;
};

struct HostObservations {
  Snapshot peak;
  /// The peak before it, if only mapped pages have raised it since, while blocks were being freed.
  std::optional<Snapshot> before_clearing;
  SnapshotSeries series;
  std::vector<Death> deaths;  ///< The largest few, largest first.
  std::optional<FailedRequest> failed;
  Labels labels;
  std::vector<std::string> caveats;
};

}  // namespace hiwater
