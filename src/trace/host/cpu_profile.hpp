#pragma once

#include <map>

#include "record/result.hpp"
#include "trace/host/control.hpp"
#include "trace/stack_reader.hpp"

namespace hiwater {

/// Makes the injected library sample each thread's CPU time, and attributes the samples to lines.
class CpuProfiler {
 public:
  explicit CpuProfiler(const HostControl& control);

  /// Call after each run. Adds a CPU profile whose rows add up to the result's `cpu_time`.
  void explain(Result& result, StackReader& stacks);

 private:
  const HostControl& control_;
  std::map<trace::Offset, std::int64_t>
      previous_nanoseconds_;  // Each stack's total after the last run.
};

}  // namespace hiwater
