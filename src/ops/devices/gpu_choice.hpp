#pragma once

#include <string>
#include <vector>

#include "probe/gpu/gpu.hpp"

namespace hiwater {

struct GpuChoice {
  Gpus all;  ///< Every GPU of the machine, chosen or not.
  Reading<Gpus> chosen = Unavailable{};
  std::vector<std::string> warnings;
  /// GPUs hidden by CUDA_VISIBLE_DEVICES or a similar variable, which the command may still use.
  /// Empty if the user chose the GPUs.
  Gpus hidden;
};

/// `wanted` is in the syntax of `choose_gpus`. For "none", no driver is loaded.
GpuChoice find_and_choose_gpus(const std::string& wanted);

}  // namespace hiwater
