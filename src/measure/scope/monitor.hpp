#pragma once

#include <list>
#include <mutex>

#include "base/system/ticker.hpp"
#include "measure/host/sampler.hpp"
#include "measure/scope/own_peak.hpp"
#include "probe/gpu/gpu.hpp"

namespace hiwater {

/// The one host sampler of this process, which all open scopes share. Its peak restarts with each
/// new scope, once those that are open have been given what it had reached.
class ScopeMonitor {
 public:
  struct HostFigures {
    Bytes at_start = 0;
    Bytes peak = 0;
    Bytes ceiling = 0;
    double cpu_seconds = 0;
    Bytes largest_reaped_child = 0;
    bool had_children = false;
    std::string gap;  ///< Why the peak is a lower bound.
    double start_seconds = 0;
    double peak_seconds = 0;  ///< Since its start, as in `timeline`.
    Timeline timeline;
    Bytes polled_ceiling = 0;  ///< The peak, with what this process may have had between polls.
  };
  using Ticket = std::list<HostFigures>::iterator;

  /// It is never destroyed, so scopes work during exit. A forked child gets a new one.
  static ScopeMonitor& of_this_process();

  /// Found once.
  const Reading<Gpus>& gpus();

  Ticket open();
  HostFigures close(Ticket ticket);

 private:
  ScopeMonitor();

  double seconds() const;
  double tree_cpu_seconds(double reaped_and_own);
  double tick();
  void sample();
  void hand_out(Bytes largest_process);

  std::once_flag gpus_found_;
  Reading<Gpus> gpus_ = Unavailable{};

  std::mutex mutex_;  // Guards what follows.
  double start_seconds_;
  OwnPeak own_peak_;
  HostSampler sampler_;
  std::list<HostFigures> open_;
  bool asleep_ = true;
  Bytes own_highest_ = 0;  // Where /proc does not give the kernel's peak.
  Ticker ticker_;
};

}  // namespace hiwater
