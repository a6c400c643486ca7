#pragma once

#include <string>
#include <vector>

#include "probe/gpu/gpu.hpp"

namespace hiwater {

struct GpuChoice {
  Gpus all;  ///< The machine's, chosen or not.
  Reading<Gpus> chosen = Unavailable{};
  std::vector<std::string> warnings;
  /// With no choice made, those that the environment hides. The command may pick one all the same.
  Gpus hidden;
};

/// `wanted` is as `choose_gpus` takes it. For "none", no driver is woken.
GpuChoice find_and_choose_gpus(const std::string& wanted);

}  // namespace hiwater
