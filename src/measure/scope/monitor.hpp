#pragma once

#include <list>
#include <mutex>

#include "base/system/ticker.hpp"
#include "measure/host/sampler.hpp"
#include "measure/scope/own_peak.hpp"
#include "probe/gpu/gpu.hpp"

namespace hiwater {

/// This process's single host sampler, which all open scopes share. When a scope opens, the peak so
/// far is credited to the scopes that are open already, and the sampler's peak restarts.
class ScopeMonitor {
 public:
  /// What is accumulated for one open scope.
  struct HostFigures {
    Bytes at_start = 0;
    Bytes peak = 0;
    Bytes upper_bound = 0;
    double cpu_seconds = 0;
    Bytes largest_reaped_child = 0;
    bool had_children = false;
    std::string lower_bound_reason;  ///< Why the peak is only a lower bound, or empty.
    double start_seconds = 0;
    double peak_seconds = 0;  ///< Since the scope's start, as in `timeline`.
    Timeline timeline;
    Bytes polled_upper_bound = 0;  ///< The peak, plus what the RSS polls may have missed.
  };
  using Ticket = std::list<HostFigures>::iterator;

  /// The monitor is never destroyed, so scopes work during exit. A forked child gets a new one.
  static ScopeMonitor& of_this_process();

  /// Discovered at the first call.
  const Reading<Gpus>& gpus();

  Ticket open();
  HostFigures close(Ticket ticket);

 private:
  ScopeMonitor();

  double seconds() const;
  double tree_cpu_seconds(double reaped_and_own);
  double tick();
  void sample();
  void update_open_scopes(Bytes largest_process);

  std::once_flag gpus_found_;
  Reading<Gpus> gpus_ = Unavailable{};

  std::mutex mutex_;  // Guards what follows.
  double start_seconds_;
  OwnPeak own_peak_;
  HostSampler sampler_;
  std::list<HostFigures> open_;
  bool asleep_ = true;
  Bytes own_max_rss_ = 0;  // ru_maxrss, for sandboxes whose /proc has no VmHWM.
  Ticker ticker_;
};

}  // namespace hiwater
