#include "measure/gpu/collector.hpp"

namespace hiwater {

void GpuCollector::prepare(pid_t keeper) {
  // The callback owns the log, since a stuck driver keeps its thread past our end.
  observer_.emplace(gpus_, keeper, RootAge::not_started, interval_seconds_,
                    [log = log_](double seconds, std::optional<Bytes> bytes) {
                      if (log) log->gpu(seconds, bytes);
                    });
}

void GpuCollector::report(const FinishedRun& /*run*/, Result& result) {
  result.metrics.insert(result.metrics.end(), figures_.metrics.begin(), figures_.metrics.end());
  result.warnings.insert(result.warnings.end(), figures_.warnings.begin(), figures_.warnings.end());
  result.devices = std::move(figures_.devices);
  result.timelines.push_back(std::move(figures_.timeline));
  observer_.reset();
}

}  // namespace hiwater
