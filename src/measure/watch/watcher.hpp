#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "measure/gpu/ledger.hpp"
#include "measure/host/sampler.hpp"
#include "measure/leaks/work_clock.hpp"
#include "record/devices/watch_frame.hpp"

namespace hiwater {

/// The sampler of `hiwater watch`: follows devices, and process trees that hiwater did not start.
class Watcher {
 public:
  struct Numbered {
    int number;
    std::shared_ptr<Gpu> gpu;
  };

  explicit Watcher(const std::vector<Numbered>& gpus);

  /// `gpus` must not be shared with another tree, since `focus_on` is called on them. Throws if
  /// there is no process `pid`.
  void add_tree(pid_t pid, const Reading<Gpus>& gpus);

  /// Reads memory; at the end of an interval, everything else too.
  const WatchFrame& sample(double seconds, bool ends_interval);

 private:
  struct Tree {
    HostSampler host;
    std::optional<GpuPoller> poller;
    std::optional<GpuLedger> gpu;
    // A Timeline keeps each span's maximum, so the levels are negated to get minima.
    Timeline negated_floors{32};
    Timeline negated_floors_by_work{32};
    WorkClock work_clock;
  };

  void sample_tree(Tree& tree, WatchedTree& watched);
  void record(Gauge& gauge, const Reading<Bytes>& now, std::optional<Bytes> highest = {}) const;

  Gpus gpus_;
  std::vector<Tree> trees_;
  WatchFrame frame_;
  bool starts_interval_ = true;
};

}  // namespace hiwater
