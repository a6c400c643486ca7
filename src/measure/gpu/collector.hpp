#pragma once

#include <memory>
#include <optional>

#include "measure/collector.hpp"
#include "measure/gpu/observer.hpp"
#include "measure/phases/collector.hpp"
#include "measure/sample_sink.hpp"

namespace hiwater {

/// Reports `gpu_peak`, utilisation and energy, in total and by device, and the GPU timeline.
class GpuCollector final : public Collector {
 public:
  /// `log` may be null.
  GpuCollector(Reading<Gpus> gpus, Gpus hidden, std::optional<double> interval_seconds,
               std::shared_ptr<SampleSink> log, std::shared_ptr<PhaseCollector> phases)
      : gpus_(std::move(gpus)),
        hidden_(std::move(hidden)),
        interval_seconds_(interval_seconds),
        log_(std::move(log)),
        phases_(std::move(phases)) {}

  void prepare(pid_t keeper) override;
  void start(const CommandStart& start) override;
  void stop() override;
  void report(const FinishedRun& run, Result& result) override;

 private:
  Reading<Gpus> gpus_;
  Gpus hidden_;
  std::optional<double> interval_seconds_;
  std::shared_ptr<SampleSink> log_;
  std::shared_ptr<PhaseCollector> phases_;
  std::shared_ptr<double> start_seconds_ = std::make_shared<double>();
  std::optional<GpuObserver> observer_;
  GpuFigures figures_;
};

}  // namespace hiwater
