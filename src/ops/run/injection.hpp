#pragma once

#include <memory>
#include <optional>

#include "measure/collector.hpp"
#include "ops/run/run.hpp"
#include "trace/gpu/spikes.hpp"
#include "trace/gpu/tracer.hpp"
#include "trace/gpu/untraced_watch.hpp"
#include "trace/host/profiler.hpp"

namespace hiwater {

/// Injects the GPU tracer and the host profiler into a command, and adds their findings to a
/// result.
class Injection final : public Collector {
 public:
  /// Null if the options need neither tracing nor profiling.
  static std::shared_ptr<Injection> for_run(const RunOptions& options);

  explicit Injection(const RunOptions& options);

  std::vector<std::string> environment() const;

  /// The host profiler. Null unless `RunOptions::explains` is set.
  std::shared_ptr<HostListener> listener() const { return profiler_; }

  void prepare(pid_t keeper) override;
  void report(const FinishedRun& run, Result& result) override;

 private:
  const RunOptions& options_;
  Suppressions suppressions_;
  TraceFolder folder_;
  Tracer tracer_;
  std::shared_ptr<HostProfiler> profiler_;
  std::optional<UntracedWatch> untraced_watch_;
  std::optional<SpikeWatch> spike_watch_;
};

}  // namespace hiwater
