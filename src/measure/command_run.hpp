#pragma once

// Runs commands under a set of collectors, and turns each run into a Result.

#include <memory>

#include "launch/launcher.hpp"
#include "measure/collector.hpp"
#include "measure/host/observer.hpp"
#include "measure/phases/collector.hpp"
#include "measure/sample_sink.hpp"
#include "probe/gpu/gpu.hpp"
#include "record/record.hpp"

namespace hiwater {

/// The settings of the standard collectors. `log` and `listener` may be null.
struct Observation {
  Reading<Gpus> gpus = Unavailable{};
  std::optional<double> interval_seconds;
  std::shared_ptr<SampleSink> log;
  std::shared_ptr<HostListener> listener;
  std::shared_ptr<PhaseCollector> phases = std::make_shared<PhaseCollector>();
  Gpus hidden_gpus;  ///< Hidden by CUDA_VISIBLE_DEVICES or the like. Counted only if used.
};

/// Returns the collectors for the host, for the GPUs, then `more`, and last for phases.
Collectors standard_collectors(const Observation& observation, const Collectors& more = {});

/// Runs a command once, and measures it. The result has no name yet.
Result measure_run(Launcher& launcher, const CommandLine& command, const Collectors& collectors);

struct PlannedRun {
  CommandLine command;
  Collectors collectors;    ///< Not shared with another run.
  std::optional<int> core;  ///< The core to pin the command to.
};

/// Measures several commands concurrently, one in each lane of the launcher, started in order.
std::vector<Result> measure_runs(Launcher& launcher, const std::vector<PlannedRun>& plan);

}  // namespace hiwater
