#pragma once

#include <memory>
#include <mutex>
#include <string>

#include "measure/sample_sink.hpp"
#include "ops/feedback.hpp"
#include "probe/gpu/gpu.hpp"
#include "record/record.hpp"

namespace hiwater {

/// Reports this process's measurements as one rank of an MPI, Slurm or torchrun job, through a file
/// in the job's folder. The constructor announces that the rank has started.
class JobRank final : public SampleSink {
 public:
  /// Samples are passed on to `log`, which may be null.
  JobRank(std::string folder, const Gpus& gpus, std::shared_ptr<SampleSink> log,
          const Feedback& feedback);

  void host(double seconds, Bytes bytes) override;
  void gpu(double seconds, std::optional<Bytes> bytes) override;
  void finish(const Result& result);

 private:
  struct Peak {
    std::optional<Bytes> seen;
    Bytes written = 0;
  };

  void update_peak(double seconds, Peak& peak, std::optional<Bytes> bytes);

  std::string folder_;
  std::shared_ptr<SampleSink> log_;
  std::mutex mutex_;  // Guards the members below.
  Record record_;
  Peak host_;
  Peak gpu_;
  double next_write_seconds_ = 0.25;
};

}  // namespace hiwater
