#pragma once

// Attributes a process tree's resident memory to stacks. It runs on the host sampler's thread. At
// each tick it asks `SnapshotPolicy` whether to scan the processes, and keeps the snapshots that
// the report needs: the peak's, a timeline, and those at failed allocations and abrupt exits. Every
// snapshot request is acknowledged, whether or not a snapshot was taken.

#include "measure/host/observer.hpp"
#include "record/result.hpp"
#include "trace/control.hpp"
#include "trace/host/observations.hpp"
#include "trace/host/process_profile.hpp"
#include "trace/host/snapshot_policy.hpp"
#include "trace/suppressions.hpp"
#include "trace/symbols/stack_reader.hpp"

namespace hiwater {

class HostMemoryAnalysis final : public HostListener {
 public:
  /// Given `leak_suppressions`, the report has `host_leaked` too.
  HostMemoryAnalysis(const TraceFolder& folder, ControlFile& control,
                     std::optional<Suppressions> leak_suppressions = {})
      : folder_(folder), control_(control), suppressions_(std::move(leak_suppressions)) {}

  /// For a process that profiles itself; call after `prepare`. Memory outside blocks is then
  /// reported as `earlier`, not `freed`. `on_tick` is called on the observer's thread.
  void observe_self(const TreeMemory& tree_memory, std::function<void()> on_tick);

  /// Also reports each process's lines at the peak.
  void split_by_process() { splits_by_process_ = true; }

  /// Call before each run.
  void prepare();

  /// Call after `prepare`, to report the lines of each phase. `keeper` holds the phase table.
  void follow_phases(pid_t keeper) { run_->phase_locator.emplace(keeper); }

  /// Adds the answer so far to a result that has its `host_peak`. It must not run beside a tick.
  void report(Result& result, StackReader& stacks) const;

  /// Frees the last run's snapshots.
  void forget_run() { run_.reset(); }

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
    SnapshotPolicy policy;
    std::optional<PhaseLocator> phase_locator;
    Bytes last_level = 0;
    double last_seconds = 0;
    double next_sweep_seconds = 1;
    bool lacks_page_tables = false;
  };

  bool judges_leaks() const { return suppressions_.has_value(); }
  Bytes margin() const { return run_->policy.margin(); }
  void resolve_copies_of_exiting_forks(HostSampler& sampler, double seconds);
  void answer_requests(const TreeMemory& tree_memory, Bytes headroom_bytes);
  void sweep_block_files(const TreeMemory& tree_memory, double seconds);
  Wait next_wait(const TreeMemory& tree_memory, double seconds) const;
  void record_exits(const TreeMemory& tree_memory);
  Bytes scan_processes(const TreeMemory& tree_memory, double seconds);
  Snapshot assemble_snapshot(double seconds);
  Shares shares_by_process(const TreeMemory& tree_memory);
  void record_phases();
  void record_failures(const Snapshot& held);
  void take_snapshot(const TreeMemory& tree_memory, double seconds);

  const TraceFolder& folder_;
  ControlFile& control_;
  BlockFileSweeper sweeper_;
  std::optional<Suppressions> suppressions_;
  std::function<void()> on_own_tick_;

  std::uint32_t last_request_ = 0;
  bool is_requested_ = false;
  bool is_last_tick_ = false;
  bool splits_by_process_ = false;
  std::uint32_t failures_ = 0;
  std::uint32_t forks_leaving_ = 0;
  std::unique_ptr<Run> run_;
};

}  // namespace hiwater
