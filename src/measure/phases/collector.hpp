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

/// A command's phases. Its processes keep their figures on the board; this gives them the levels
/// that they cannot read themselves. It must report after all other collectors.
class PhaseCollector final : public Collector, public HostListener {
 public:
  void prepare(pid_t keeper) override;
  void report(const FinishedRun& run, Result& result) override;

  /// Of the present run. Null if /proc does not show it.
  phases::PhaseTable* board() const { return run_->board.get(); }

  void start_listening(std::function<void()> wake) override;
  void stop_listening() override;
  void before_tick(bool is_last) override;
  Wait after_tick(HostSampler& sampler, double seconds) override;

  /// The same for the GPUs' observer. A poll `began` on the clock of `nanoseconds`.
  void listen_for(phases::Gauge gauge, const std::function<void()>& wake);
  void stop_listening_for(phases::Gauge gauge);
  void after_poll(std::int64_t began, std::optional<Bytes> bytes);

 private:
  struct Request {
    std::uint32_t ticket = 0;
    std::int64_t heard_at = 0;
  };

  /// All that starts afresh with each run.
  struct Run {
    std::unique_ptr<phases::PhaseTable, void (*)(phases::PhaseTable*)> board{
        nullptr, phases::unmap_phase_table};
    PhaseObservations seen;
    std::array<Timeline, phases::gauge_count> timelines;  // Of the traced levels.

    std::function<void()> wake_for_host;
    std::int64_t tick_began = 0;
    std::int64_t previous_tick_began = 0;
    std::uint32_t host_ticket = 0;
    Bytes doubt_before = 0;

    std::mutex mutex;  // Guards the next.
    std::deque<Request> gpu_requests;
    std::int64_t gpu_unasked = 0;

    std::array<std::optional<SnapshotRequestListener>, phases::observed_gauges> listeners;
    std::optional<RssPoller> poller;  // Last, since its thread uses the others.
  };

  void publish_levels(const TreeMemory& tree_memory);
  void poll_processes_with_phases(const TreeMemory& tree_memory);
  void follow_traced_levels(const TreeMemory& tree_memory, double seconds);
  void close_abandoned(const TreeMemory* living, std::int64_t now);
  void keep_span(const phases::Span& span);

  std::unique_ptr<Run> run_;
};

}  // namespace hiwater
