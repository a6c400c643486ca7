#pragma once

#include <memory>

#include "measure/limit_watch.hpp"
#include "measure/sample_log.hpp"
#include "ops/devices/gpu_choice.hpp"
#include "ops/run/injection.hpp"
#include "ops/run/job_rank.hpp"
#include "ops/run/repeated_input.hpp"
#include "ops/run/run.hpp"

namespace hiwater {

/// Measures one command after another. Everything that can be wrong with the options is found in
/// making one.
class Runner {
 public:
  Runner(const RunOptions& options, const Feedback& feedback);
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;

  /// All the runs of one command. It has no name yet. Nothing if a signal came before the first.
  std::optional<Result> measure(const std::vector<std::string>& command);

  const GpuChoice& gpus() const { return gpus_; }
  std::optional<Interruption> interruption() { return launcher_.interruption(); }

  /// If this is a rank of one.
  void leave_in_job(Result& result);

 private:
  Result run_once(const CommandLine& command, bool is_warming);

  const RunOptions& options_;
  const Feedback& feedback_;
  std::shared_ptr<Injection> injection_;
  Launcher launcher_;  // Before any driver is loaded.
  GpuChoice gpus_;
  std::shared_ptr<SampleLog> log_;
  std::shared_ptr<JobRank> rank_;
  std::shared_ptr<LimitWatch> watch_;
  Collectors for_warming_;
  Collectors for_measuring_;
  std::optional<RepeatedInput> input_;
  bool has_run_ = false;
};

}  // namespace hiwater
