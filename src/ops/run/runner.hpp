#pragma once

#include <memory>

#include "measure/limit_watch.hpp"
#include "measure/sample_log.hpp"
#include "ops/devices/gpu_choice.hpp"
#include "ops/run/job_rank.hpp"
#include "ops/run/repeated_input.hpp"
#include "ops/run/run.hpp"
#include "trace/profiler.hpp"

namespace hiwater {

/// Runs and measures commands, one after another, for `run` and `fit`. The constructor throws for
/// any problem with the options, so that no command starts in vain.
class Runner {
 public:
  Runner(const RunOptions& options, const Feedback& feedback);
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;

  /// Pools all runs of one command into an unnamed result. Returns nothing if a signal arrived
  /// before the first measured run.
  std::optional<Result> measure(const std::vector<std::string>& command);

  const GpuChoice& gpus() const { return gpus_; }
  std::optional<Interruption> interruption() { return launcher_.interruption(); }

  /// Writes the result to the job's folder, if this process is a rank of a job.
  void write_rank_result(Result& result);

 private:
  Result run_once(const CommandLine& command, bool is_warmup);

  const RunOptions& options_;
  const Feedback& feedback_;
  std::shared_ptr<Profiler> profiler_;
  Launcher launcher_;  // Must be constructed before `gpus_` loads any driver.
  GpuChoice gpus_;
  std::shared_ptr<SampleLog> log_;
  std::shared_ptr<JobRank> rank_;
  std::shared_ptr<LimitWatch> watch_;
  Collectors warmup_collectors_;
  Collectors run_collectors_;
  std::optional<RepeatedInput> input_;
  bool has_run_ = false;
};

}  // namespace hiwater
