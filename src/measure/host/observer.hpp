#pragma once

#include <functional>
#include <optional>

#include "base/system/ticker.hpp"
#include "measure/host/largest_processes.hpp"
#include "measure/host/sampler.hpp"
#include "record/timeline.hpp"

namespace hiwater {

/// Hooks that run around each of a HostObserver's ticks, on the observer's thread.
class HostListener {
 public:
  virtual ~HostListener() = default;

  /// `wake` brings the next tick forward. It may be called from any thread until `stop_listening`.
  virtual void start_listening(std::function<void()> wake) = 0;
  virtual void stop_listening() = 0;

  virtual void before_tick(bool is_last) = 0;

  /// Bounds on the wait for the next tick. An interval that the user has set is not lengthened.
  struct Wait {
    double shortest_seconds = 0;
    double longest_seconds = Ticker::forever;
  };
  virtual Wait after_tick(HostSampler& sampler, double seconds) = 0;
};

/// Samples a process tree's host memory in the background, from construction until `stop`.
class HostObserver {
 public:
  using OnSample = std::function<void(double seconds, Bytes bytes)>;

  HostObserver(HostSampler sampler, double start_seconds, OnSample on_sample,
               std::vector<HostListener*> listeners = {});
  HostObserver(const HostObserver&) = delete;
  HostObserver& operator=(const HostObserver&) = delete;
  ~HostObserver() { stop(); }

  /// Takes a last sample. After that, the caller may use the sampler and the timeline.
  void stop();

  std::optional<std::string> take_failure() { return ticker_.take_failure(); }
  HostSampler& sampler() { return sampler_; }
  Timeline& timeline() { return timeline_; }
  LargestProcesses& largest() { return largest_; }

 private:
  double tick(bool is_last);

  HostSampler sampler_;
  double start_seconds_;
  OnSample on_sample_;
  std::vector<HostListener*> listeners_;
  Timeline timeline_;
  LargestProcesses largest_;
  double cpu_seconds_ = 0;
  Ticker ticker_;  // Last, since its thread uses all of the above.
};

}  // namespace hiwater
