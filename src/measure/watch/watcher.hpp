#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "measure/gpu/ledger.hpp"
#include "measure/host/sampler.hpp"
#include "record/devices/watch_frame.hpp"

namespace hiwater {

/// Follows devices, and process trees that we did not start.
class Watcher {
 public:
  struct Numbered {
    int number;
    std::shared_ptr<Gpu> gpu;
  };

  explicit Watcher(const std::vector<Numbered>& gpus);

  /// `gpus` must be the tree's own objects, since they get focused on it. Throws if `pid` is
  /// unknown.
  void add_tree(pid_t pid, const Reading<Gpus>& gpus);

  /// Reads memory; at the end of an interval, everything else too.
  const WatchFrame& look(double seconds, bool ends_interval);

 private:
  struct Tree {
    HostSampler host;
    std::optional<GpuPoller> poller;
    std::optional<GpuLedger> gpu;
    Timeline negated_floors{32};  // It keeps the highest of each span.
  };

  void look_at(Tree& tree, WatchedTree& watched);
  void record(Gauge& gauge, const Reading<Bytes>& now, std::optional<Bytes> highest = {}) const;

  Gpus gpus_;
  std::vector<Tree> trees_;
  WatchFrame frame_;
  bool starts_interval_ = true;
};

}  // namespace hiwater
