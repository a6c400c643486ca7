#pragma once

#include <string>

#include "ops/feedback.hpp"
#include "probe/gpu/gpu.hpp"
#include "record/record.hpp"

namespace hiwater {

/// This process as one rank of a job. Making one leaves word that it has started.
class JobRank {
 public:
  JobRank(std::string folder, const Gpus& gpus, const Feedback& feedback);

  void finish(const Result& result);

 private:
  std::string folder_;
  Record record_;
};

}  // namespace hiwater
