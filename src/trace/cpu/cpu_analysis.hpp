#pragma once

#include <map>

#include "trace/analysis.hpp"
#include "trace/control.hpp"
#include "trace/lines/shares.hpp"
#include "trace/phase_locator.hpp"

namespace hiwater {

/// Attributes sampled CPU time to source lines. The rows add up to the result's `cpu_time`: a
/// shortfall gets a row of its own, and an excess is scaled down.
class CpuAnalysis final : public Analysis {
 public:
  /// Turns on CPU sampling in the processes that start from now on. `at_every_tick` samples at the
  /// kernel's tick, which is the highest rate.
  CpuAnalysis(const ControlFile& control, pid_t keeper, bool at_every_tick,
              bool splits_by_process = false);

  void add(const trace::Event& event) override;
  void report(Result& result, StackReader& stacks) const override;

 private:
  void add_sample(const trace::Event& event);

  const ControlFile& control_;
  std::map<trace::Offset, double> nanoseconds_by_stack_;
  double profiler_nanoseconds_ = 0;

  PhaseLocator phase_locator_;
  std::map<phases::NodeId, Shares> microseconds_by_phase_;

  bool splits_by_process_;
  Labels process_labels_;
  std::map<pid_t, std::uint32_t> label_by_process_;
  Shares microseconds_by_process_;
};

}  // namespace hiwater
