#pragma once

#include <optional>

#include "base/system/cpu_budget.hpp"
#include "base/text/units.hpp"

namespace hiwater {

/// Decides when a host sampler looks. Ticks have 1.2% of a core. A reserve pays for more of them,
/// and for passes over the page tables, at the moments that can decide the peak.
class HostPace {
 public:
  /// Without an interval from the user, the pace follows what happens and what a tick costs.
  explicit HostPace(std::optional<double> interval_seconds) : fixed_seconds_(interval_seconds) {}

  bool is_fixed() const { return fixed_seconds_.has_value(); }

  enum class Motion { still, changing, rising };
  double wait_after(double seconds, double tick_cpu_seconds, Motion motion);

  enum class Need { none, routine, urgent };

  /// One kind of pass.
  struct Pass {
    double cpu_seconds_a_byte = 0;
    double last_seconds = 0;
    Bytes peak = 0;  ///< As it left it.
    bool raised_the_peak = false;
  };

  /// `still_seconds` is how long the tree has been at rest.
  bool allows(const Pass& pass, Need need, Bytes size, Bytes level, double seconds,
              double still_seconds) const;
  /// One that has raised the peak is free, as a peak cannot rise by percents for long.
  void passed(Pass& pass, Bytes size, double seconds, double cpu_seconds, bool raised_the_peak);

 private:
  std::optional<double> fixed_seconds_;
  double changed_at_ = 0;
  double last_tick_cpu_seconds_ = 0;
  CpuBudget ticks_{0.012, 0.005};
  CpuBudget reserve_{0.01, 0.25};
  CpuBudget at_rest_{0.005, 0.05};
};

}  // namespace hiwater
