#pragma once

// Decides when to take a snapshot: a page-table scan that attributes a process tree's resident
// memory to stacks. Scans are slow, so most ticks of the host sampler only compare the tree's level
// (its resident bytes) with `peak_level`, the level at the peak's snapshot.
//
// A snapshot is *required*, whatever it costs, when an allocation failed, when a process requests
// one at a new peak, or when a new peak holds steady, since a kill gives no warning. It is *wanted*
// at any other new peak, and *due* at the timeline's even steps. The last two cases run only within
// their CPU budgets. With the budget for requests, those add up to 1% of a core.
//
// A peak can end between ticks, so each tick publishes the *headroom*: how far a process may grow
// before it must request a snapshot, and wait, ahead of a large free or its exit. Every request is
// acknowledged, whether or not a snapshot was taken.
//
// Example: the peak's snapshot was at 1000 MiB, so the margin (1% + 1 MiB) is 11 MiB. At a level of
// 900 MiB the headroom is 102 MiB, or 111 MiB if requests are over budget. A tick that sees a level
// rising through 1012 MiB wants a snapshot. Two ticks in a row at 1023 MiB require one.

#include "base/system/cpu_budget.hpp"
#include "measure/host/observer.hpp"
#include "record/result.hpp"
#include "trace/host/control.hpp"
#include "trace/host/cpu_profile.hpp"
#include "trace/host/observations.hpp"
#include "trace/host/process_profile.hpp"
#include "trace/suppressions.hpp"

namespace hiwater {

class HostProfiler final : public HostListener {
 public:
  explicit HostProfiler(const TraceFolder& folder) : folder_(folder), control_(folder) {}

  /// Writes the libraries into the trace folder. The command must preload the returned paths first.
  std::vector<std::string> add_libraries() const;

  /// Makes `explain` add `host_leaked`.
  void measure_leaks(Suppressions suppressions) { suppressions_ = std::move(suppressions); }

  /// Makes `explain` add a CPU profile. `at_every_tick` samples at the kernel's tick, the top rate.
  void sample_cpu_time(bool at_every_tick) {
    cpu_.emplace(control_);
    control_->samples_every_tick = at_every_tick;
  }

  /// For a process that profiles itself; call after `prepare`. Memory outside blocks is then
  /// reported as `earlier`, not `freed`. `on_tick` is called on the observer's thread.
  void observe_self(const TreeMemory& tree_memory, std::function<void()> on_tick);

  /// Call before each run.
  void prepare();

  /// Call after the observer has stopped and the result has its `host_peak`.
  void explain(Result& result, StackReader& stacks);

  void start_listening(std::function<void()> wake) override { control_.listen(std::move(wake)); }
  void stop_listening() override { control_.stop_listening(); }
  void before_tick(bool is_last) override;
  Wait after_tick(HostSampler& sampler, double seconds) override;

 private:
  /// The state that is reset for each run.
  struct Run {
    HostObservations observations;
    std::map<pid_t, ProcessProfile> processes;
    Resident levels;            // At the last snapshot.
    double unowned_copies = 0;  // Bytes shared only among forks, at the last snapshot.
    Bytes peak_level = 0;       // The tree's level when `observations.peak` was taken.
    Bytes last_level = 0;
    double last_seconds = 0;
    double next_sweep_seconds = 1;
    bool lacks_page_tables = false;
    CpuBudget request_budget{0.002, 0.01};
    CpuBudget peak_budget{0.003, 0.01};
    CpuBudget series_budget{0.005, 0.015};
  };

  Bytes margin() const;
  void record_exits(const TreeMemory& tree_memory);
  Bytes scan_processes(const TreeMemory& tree_memory);
  Snapshot assemble_snapshot(double seconds);
  void record_failures(const Snapshot& held);
  void take_snapshot(const TreeMemory& tree_memory, double seconds);

  const TraceFolder& folder_;
  HostControl control_;
  std::optional<CpuProfiler> cpu_;
  BlockFileSweeper sweeper_;
  std::optional<Suppressions> suppressions_;
  std::function<void()> on_own_tick_;

  std::uint32_t last_request_ = 0;
  bool is_requested_ = false;
  std::uint32_t failures_ = 0;
  std::uint32_t forks_leaving_ = 0;
  std::unique_ptr<Run> run_;
};

}  // namespace hiwater
