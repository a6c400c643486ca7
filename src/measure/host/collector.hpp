#pragma once

#include <memory>
#include <optional>

#include "measure/collector.hpp"
#include "measure/host/observer.hpp"
#include "measure/phases/collector.hpp"
#include "measure/sample_sink.hpp"

namespace hiwater {

/// The kind of a result's warning that the kernel killed a process for lack of memory.
constexpr const char* out_of_memory_warning = "out of memory";

/// Reports `cpu_time`, `host_peak` and the timeline of host memory.
class HostCollector final : public Collector {
 public:
  /// `log` and `listener` may be null.
  HostCollector(std::optional<double> interval_seconds, std::shared_ptr<SampleSink> log,
                std::shared_ptr<HostListener> listener, std::shared_ptr<PhaseCollector> phases)
      : interval_seconds_(interval_seconds),
        log_(std::move(log)),
        listener_(std::move(listener)),
        phases_(std::move(phases)) {}

  void prepare(pid_t keeper) override;
  void start(const CommandStart& start) override;
  void stop() override { observer_->stop(); }
  void report(const FinishedRun& run, Result& result) override;

 private:
  std::optional<double> interval_seconds_;
  std::shared_ptr<SampleSink> log_;
  std::shared_ptr<HostListener> listener_;
  std::shared_ptr<PhaseCollector> phases_;
  pid_t keeper_ = 0;
  std::optional<std::int64_t> oom_kills_before_;
  std::optional<double> pressure_before_;
  std::optional<HostObserver> observer_;
};

}  // namespace hiwater
