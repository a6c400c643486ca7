#pragma once

#include <map>

#include "trace/analysis.hpp"
#include "trace/control.hpp"

namespace hiwater {

/// Attributes sampled CPU time to source lines. The rows add up to the result's `cpu_time`: a
/// shortfall gets a row of its own, and an excess is scaled down.
class CpuAnalysis final : public Analysis {
 public:
  /// Turns on CPU sampling in the processes that start from now on. `at_every_tick` samples at the
  /// kernel's tick, which is the highest rate.
  CpuAnalysis(const ControlFile& control, bool at_every_tick);

  void add(const trace::Event& event) override;
  void report(Result& result, StackReader& stacks) const override;

 private:
  const ControlFile& control_;
  std::map<trace::Offset, double> nanoseconds_by_stack_;
  double profiler_nanoseconds_ = 0;
};

}  // namespace hiwater
