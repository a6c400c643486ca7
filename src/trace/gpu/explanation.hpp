#pragma once

#include "record/result.hpp"
#include "trace/gpu/traced_memory.hpp"

namespace hiwater {

struct GpuExplanationWanted {
  std::int64_t start_nanoseconds = 0;  ///< Of the command.
  bool explains_the_peak = false;
  bool judges_growth = false;
  std::optional<std::string> untraced_process;  ///< As `UntracedWatch` has found it.
};

/// Gives a result `allocator_peak`, the lines that pile up and a request that failed, and what
/// else is wanted: `why.gpu`, and `gpu_piled_up`. It has the driver's figures by now.
void add_gpu_explanation(Result& result, const Trace& trace, StackReader& stacks,
                         const Suppressions& suppressions, const GpuExplanationWanted& wanted);

}  // namespace hiwater
