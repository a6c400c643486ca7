#pragma once

#include "record/result.hpp"
#include "trace/gpu/traced_memory.hpp"

namespace hiwater {

struct GpuExplanationOptions {
  std::int64_t start_nanoseconds = 0;  ///< When the command started, on the monotonic clock.
  bool explains_the_peak = false;
  bool judges_growth = false;
  bool judges_growth_if_traced = false;         ///< Only if the command used a GPU.
  std::optional<std::string> untraced_process;  ///< The name that `UntracedWatch` found.
};

/// Adds `allocator_peak`, the growing lines and any failed allocation to a result, and, if
/// `options` ask, `why.gpu` and `gpu_piled_up`. The result must already have the driver's polled
/// metrics.
void add_gpu_explanation(Result& result, const Trace& trace, StackReader& stacks,
                         const Suppressions& suppressions, const GpuExplanationOptions& options);

}  // namespace hiwater
