#pragma once

// Injects hiwater's library into a command, and adds what its analyses find to each run's result.
// docs/development.md has a picture.

#include <memory>
#include <optional>

#include "measure/collector.hpp"
#include "trace/event_drain.hpp"
#include "trace/gpu/spikes.hpp"
#include "trace/gpu/tracer.hpp"
#include "trace/gpu/untraced_watch.hpp"
#include "trace/host/memory_analysis.hpp"

namespace hiwater {

/// What to record and report. GPU allocations are always traced.
struct ProfilerConfig {
  enum class Host {
    untouched,  ///< `malloc` is not hooked.
    peak,       ///< The lines at the peak, with the GPU's too.
    leaks,      ///< The lines at the peak, and `host_leaked`.
  };
  enum class CpuSampling { off, usual, every_tick };  ///< It needs a host that is profiled.

  Host host = Host::untouched;
  CpuSampling cpu = CpuSampling::off;
  bool splits_by_process = false;
  bool reports_gpu_leaks = false;
  bool reports_gpu_growth = false;
  bool corrects_gpu_peak = false;    ///< Raises `gpu_peak` for spikes that polling missed.
  bool requires_all_traced = false;  ///< Marks the GPU's figures if a process escapes the tracer.
  std::vector<std::string> suppression_files;
  OwnCodePatterns own_code;
};

class Profiler final : public Collector {
 public:
  /// `program` is the command's first word.
  Profiler(const std::string& program, ProfilerConfig config);

  /// "NAME=value" settings for the command.
  std::vector<std::string> environment() const;

  /// To be called at each tick of the host sampler. Null if the host is not profiled.
  std::shared_ptr<HostListener> listener() const { return host_memory_; }

  void prepare(pid_t keeper) override;
  void report(const FinishedRun& run, Result& result) override;

 private:
  std::vector<std::unique_ptr<Analysis>> event_analyses(pid_t keeper) const;

  ProfilerConfig config_;
  Suppressions suppressions_;
  TraceFolder folder_;
  std::unique_ptr<KeptFiles> kept_files_;
  Tracer tracer_;
  std::optional<ControlFile> control_;
  std::shared_ptr<HostMemoryAnalysis> host_memory_;
  std::optional<EventDrain> events_;
  std::optional<UntracedWatch> untraced_watch_;
  std::optional<SpikeWatch> spike_watch_;
};

}  // namespace hiwater
