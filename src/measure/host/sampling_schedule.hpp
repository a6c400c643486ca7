#pragma once

#include <optional>

#include "base/system/cpu_budget.hpp"
#include "base/text/units.hpp"

namespace hiwater {

/// Decides when HostSampler ticks, and when it may scan page tables. Ticks get 1.2% of a core. A
/// reserve of another 1% pays for scans, and for extra ticks while memory is rising.
class SamplingSchedule {
 public:
  /// A scan waits for the tree to be calm for as long as the scan will take, but at most this long.
  static constexpr double max_wait_for_calm_seconds = 0.1;

  /// Without a fixed interval, the schedule adapts to the tree's activity and to a tick's cost.
  explicit SamplingSchedule(std::optional<double> interval_seconds)
      : fixed_seconds_(interval_seconds) {}

  bool is_fixed() const { return fixed_seconds_.has_value(); }

  enum class Motion { still, changing, rising };
  /// Returns the seconds until the next tick.
  double wait_after(double seconds, double tick_cpu_seconds, Motion motion);

  enum class Urgency { none, routine, urgent };

  /// The cost and outcome of the last scan of one kind: anonymous or mapped pages.
  struct ScanHistory {
    double cpu_seconds_per_byte = 0;
    double last_seconds = 0;
    Bytes peak = 0;  ///< The tree's peak after that scan.
    bool raised_the_peak = false;
  };

  /// Whether a scan of `size` bytes is affordable. The tree has been idle for `still_seconds`.
  bool allows(const ScanHistory& scan, Urgency urgency, Bytes size, Bytes level, double seconds,
              double still_seconds) const;
  /// A scan that raised the peak is not charged, as a peak cannot keep rising by percents for long.
  void record_scan(ScanHistory& scan, Bytes size, double seconds, double cpu_seconds,
                   bool raised_the_peak);

 private:
  static constexpr double core_share_of_ticks = 0.012;

  std::optional<double> fixed_seconds_;
  double changed_at_seconds_ = 0;
  double last_tick_cpu_seconds_ = 0;
  // Each budget has a share of a core, and the CPU seconds that it may save up.
  CpuBudget ticks_{core_share_of_ticks, 0.005};
  CpuBudget reserve_{0.01, 0.25};
  CpuBudget idle_scans_{0.005, 0.05};  // For urgent scans of an idle tree, beyond the reserve.
};

}  // namespace hiwater
