#pragma once

#include <memory>

#include "measure/launcher.hpp"
#include "measure/sample_log.hpp"
#include "probe/gpu/gpu.hpp"
#include "record/record.hpp"

namespace hiwater {

struct Observation {
  Reading<Gpus> gpus = Unavailable{};
  std::optional<double> interval_seconds;
  std::shared_ptr<SampleLog> log;
};

/// Runs the launcher's command once, and measures it. The result has no name yet.
Result measure_run(Launcher& launcher, const CommandLine& command, const Observation& observation);

}  // namespace hiwater
