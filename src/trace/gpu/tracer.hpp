#pragma once

#include <string>
#include <vector>

#include "record/record.hpp"
#include "trace/folder.hpp"
#include "trace/gpu/explanation.hpp"
#include "trace/suppressions.hpp"

namespace hiwater {

/// Sets up the tracing of a command's device allocations.
class Tracer {
 public:
  Tracer(const TraceFolder& folder, const std::string& program, Suppressions suppressions);

  /// "NAME=value" settings for the command. `other_preloads` go first in LD_PRELOAD. The user's own
  /// OpenCL layers and preloads stay in place.
  std::vector<std::string> environment(const std::vector<std::string>& other_preloads = {}) const;

  /// Call before each run.
  void start_trace() const;

  /// Adds `gpu_allocated`, `gpu_leaked` and their stacks.
  void read_into(Result& result) const;

  /// Adds what `read_into` does if `finds_leaks` is set, then calls `add_gpu_explanation`.
  void explain(Result& result, StackReader& stacks, bool finds_leaks,
               const GpuExplanationOptions& options) const;

 private:
  std::string folder_;
  std::string library_;
  std::string preload_;
  std::string cupti_paths_;
  Suppressions suppressions_;
};

}  // namespace hiwater
