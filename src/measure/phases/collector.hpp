#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <optional>

#include "base/system/snapshot_request_listener.hpp"
#include "measure/collector.hpp"
#include "measure/host/observer.hpp"
#include "measure/host/rss_poller.hpp"
#include "measure/phases/observations.hpp"

namespace hiwater {

/// Reports a command's phases. The measured processes record them in the PhaseTable, and this class
/// supplies what they cannot read themselves: the memory of the whole tree and of the GPUs. It must
/// report after all other collectors.
class PhaseCollector final : public Collector, public HostListener {
 public:
  void prepare(pid_t keeper) override;
  void report(const FinishedRun& run, Result& result) override;

  /// The current run's table. Null if it could not be found through /proc.
  phases::PhaseTable* table() const { return run_->table.get(); }

  void start_listening(std::function<void()> wake) override;
  void stop_listening() override;
  void before_tick(bool is_last) override;
  Wait after_tick(HostSampler& sampler, double seconds) override;

  /// The GPU observer's counterparts of the hooks above. `began_ns` is from `nanoseconds()`.
  void listen_for(phases::Gauge gauge, const std::function<void()>& wake);
  void stop_listening_for(phases::Gauge gauge);
  void after_poll(std::int64_t began_ns, std::optional<Bytes> bytes);

 private:
  /// A process's request for a GPU poll. The first poll that begins after it answers it.
  struct Request {
    std::uint32_t ticket = 0;
    std::int64_t received_ns = 0;
  };

  /// The state that is reset for each run.
  struct Run {
    std::unique_ptr<phases::PhaseTable, void (*)(phases::PhaseTable*)> table{
        nullptr, phases::unmap_phase_table};
    PhaseObservations observed;
    std::array<Timeline, phases::gauge_count> timelines;  // Only of `pooled` and `traced`.

    std::function<void()> wake_for_host;
    std::int64_t tick_began_ns = 0;
    std::int64_t previous_tick_began_ns = 0;
    std::uint32_t host_ticket = 0;
    Bytes uncertainty_before = 0;

    std::mutex mutex;  // Guards `gpu_requests` and `wake_for_host`.
    std::deque<Request> gpu_requests;
    std::int64_t gpu_missed_requests = 0;

    std::array<std::optional<SnapshotRequestListener>, phases::observed_gauges> listeners;
    std::optional<RssPoller> poller;  // Last, since its thread uses the other members.
  };

  void publish_levels(const TreeMemory& tree_memory);
  void poll_processes_with_phases(const TreeMemory& tree_memory);
  void sample_traced_levels(const TreeMemory& tree_memory, double seconds);
  void close_abandoned(const TreeMemory* live_tree, std::int64_t now);
  void keep_span(const phases::Span& span);

  std::unique_ptr<Run> run_;
};

}  // namespace hiwater
