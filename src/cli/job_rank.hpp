#pragma once

#include <string>

#include "cli/args/arguments.hpp"
#include "probe/gpu/gpu.hpp"
#include "record/record.hpp"

namespace hiwater {

/// This process as one rank of `hiwater run --job`. Making one leaves word that it has started.
class JobRank {
 public:
  JobRank(const Arguments& arguments, const Gpus& gpus);

  /// False, after saying why, if the file could not be written.
  bool finish(const Result& result);

 private:
  std::string folder_;
  Record record_;
};

}  // namespace hiwater
