#pragma once

#include <unistd.h>

#include <memory>
#include <vector>

#include "measure/gpu/observer.hpp"
#include "measure/scope/monitor.hpp"

namespace hiwater {

/// Measures this process and its descendants from construction until `close`. It implements the
/// public `Scope`.
class OpenScope {
 public:
  explicit OpenScope(double gpu_interval_seconds);

  /// The time and the GPU metrics so far. The other metrics are unknown.
  std::vector<Metric> so_far() const;

  /// Returns the metrics and timelines. A scope that was inherited through a fork has only its
  /// time, and is leaked, as its threads stayed in the parent. That is why `close` takes ownership.
  static Result close(std::unique_ptr<OpenScope> scope);

 private:
  pid_t pid_ = ::getpid();
  ScopeMonitor& monitor_;
  GpuObserver gpus_;
  ScopeMonitor::Ticket ticket_;
  double start_seconds_ = 0;
};

}  // namespace hiwater
