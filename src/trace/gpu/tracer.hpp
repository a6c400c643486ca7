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

  /// "NAME=value" for the command, which preloads `others` too. Layers and preloads that the user
  /// has set stay in place.
  std::vector<std::string> environment(const std::vector<std::string>& others = {}) const;

  /// Before each run.
  void start_trace() const;

  /// Adds `gpu_allocated`, `gpu_leaked` and their stacks.
  void read_into(Result& result) const;

  /// Does that if it `finds_leaks`, and then explains.
  void explain(Result& result, StackReader& stacks, bool finds_leaks,
               const GpuExplanationWanted& wanted) const;

 private:
  std::string folder_;
  std::string library_;
  std::string preload_;
  std::string cupti_paths_;
  Suppressions suppressions_;
};

}  // namespace hiwater
