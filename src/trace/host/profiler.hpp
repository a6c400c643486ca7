#pragma once

#include "base/system/cpu_budget.hpp"
#include "measure/host/observer.hpp"
#include "record/result.hpp"
#include "trace/host/control.hpp"
#include "trace/host/cpu_profile.hpp"
#include "trace/host/observations.hpp"
#include "trace/host/process_profile.hpp"
#include "trace/suppressions.hpp"

namespace hiwater {

/// Takes snapshots of who holds a tree's memory: at each new peak, when a process asks, and at even
/// steps. docs/method.md explains it.
class HostProfiler final : public HostListener {
 public:
  explicit HostProfiler(const TraceFolder& folder) : folder_(folder), control_(folder) {}

  /// The libraries that a command must preload, before any others.
  std::vector<std::string> add_libraries() const;

  /// Results get `host_leaked` too.
  void measure_leaks(Suppressions suppressed) { suppressed_ = std::move(suppressed); }

  /// Results get a profile of their CPU time too. The kernel's tick is as often as can be.
  void sample_cpu_time(bool at_every_tick) {
    cpu_.emplace(control_);
    control_->samples_every_tick = at_every_tick;
  }

  /// For a process that observes itself, after `prepare`. What no block explains is then `earlier`.
  /// `on_tick` will be called on the observer's thread.
  void observe_self(const TreeMemory& tree_memory, std::function<void()> on_tick);

  /// Before each run.
  void prepare();

  /// Once the observer has stopped. The result has its `host_peak` by now.
  void explain(Result& result, StackReader& stacks);

  void start_listening(std::function<void()> wake) override { control_.listen(std::move(wake)); }
  void stop_listening() override { control_.stop_listening(); }
  void before_tick(bool is_last) override;
  Wait after_tick(HostSampler& sampler, double seconds) override;

 private:
  /// All that starts afresh with each run.
  struct Run {
    HostObservations seen;
    std::map<pid_t, ProcessProfile> processes;
    Resident levels;            // At the last look.
    double unowned_copies = 0;  // The same.
    Bytes peak_level = 0;       // The ledger's level when `seen.peak` was taken.
    Bytes last_level = 0;
    double last_seconds = 0;
    double next_sweep_seconds = 1;
    bool lacks_page_tables = false;
    CpuBudget request_budget{0.002, 0.01};
    CpuBudget peak_budget{0.003, 0.01};
    CpuBudget series_budget{0.005, 0.015};
  };

  Bytes margin() const;
  void note_endings(const TreeMemory& tree_memory);
  Bytes look_at_processes(const TreeMemory& tree_memory);
  Snapshot assemble(double seconds);
  void note_failures(const Snapshot& held);
  void look(const TreeMemory& tree_memory, double seconds);

  const TraceFolder& folder_;
  HostControl control_;
  std::optional<CpuProfiler> cpu_;
  BlockFileSweeper sweeper_;
  std::optional<Suppressions> suppressed_;
  std::function<void()> on_own_tick_;

  std::uint32_t asked_ = 0;
  bool is_asked_ = false;
  std::uint32_t failures_ = 0;
  std::uint32_t forks_leaving_ = 0;
  std::unique_ptr<Run> run_;
};

}  // namespace hiwater
