#pragma once

#include <string>

#include "trace/folder.hpp"
#include "trace/gpu/explanation.hpp"
#include "trace/suppressions.hpp"

namespace hiwater {

/// Creates the table of a command's device allocations before each run, and reads it afterwards.
class Tracer {
 public:
  Tracer(const TraceFolder& folder, const std::string& program, Suppressions suppressions);

  /// Call before each run.
  void start_trace() const;

  /// Adds the GPU's profiles, and with `finds_leaks` also `gpu_allocated`, `gpu_leaked` and their
  /// stacks.
  void explain(Result& result, StackReader& stacks, bool finds_leaks,
               const GpuExplanationOptions& options) const;

 private:
  std::string folder_;
  std::string cupti_paths_;
  Suppressions suppressions_;
};

}  // namespace hiwater
