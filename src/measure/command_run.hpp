#pragma once

#include <memory>

#include "launch/launcher.hpp"
#include "measure/collector.hpp"
#include "measure/host/observer.hpp"
#include "measure/phases/collector.hpp"
#include "measure/sample_sink.hpp"
#include "probe/gpu/gpu.hpp"
#include "record/record.hpp"

namespace hiwater {

struct Observation {
  Reading<Gpus> gpus = Unavailable{};
  std::optional<double> interval_seconds;
  std::shared_ptr<SampleSink> log;
  std::shared_ptr<HostListener> listener;
  std::shared_ptr<PhaseCollector> phases = std::make_shared<PhaseCollector>();
  Gpus hidden_gpus;  ///< They count only if one of the command's processes is found on them.
};

/// Those of host memory and CPU time, of the GPUs, then `more`, and that of phases.
Collectors standard_collectors(const Observation& observation, const Collectors& more = {});

/// Runs a command once, and measures it. The result has no name yet.
Result measure_run(Launcher& launcher, const CommandLine& command, const Collectors& collectors);

struct PlannedRun {
  CommandLine command;
  Collectors collectors;  ///< Its own.
  std::optional<int> core;
};

/// The same for several at once, each in a lane of the launcher. They start in this order.
std::vector<Result> measure_runs(Launcher& launcher, const std::vector<PlannedRun>& plan);

}  // namespace hiwater
