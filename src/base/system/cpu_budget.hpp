#pragma once

#include <algorithm>

namespace hiwater {

/// A token bucket that limits recurring work to a share of one core. Unused CPU time accumulates up
/// to `burst_seconds`. Work may start whenever the bucket is not in debt, and is charged
/// afterwards.
class CpuBudget {
 public:
  CpuBudget(double share_of_core, double burst_seconds)
      : share_(share_of_core), burst_seconds_(burst_seconds) {}

  bool allows(double now_seconds) const { return now_seconds >= debt_free_at_seconds_; }

  /// The earliest time at which `allows` is true.
  double debt_free_at_seconds() const { return debt_free_at_seconds_; }

  void spend(double now_seconds, double cpu_seconds) {
    debt_free_at_seconds_ = std::max(debt_free_at_seconds_, now_seconds - burst_seconds_ / share_) +
                            cpu_seconds / share_;
  }

 private:
  double share_;
  double burst_seconds_;
  double debt_free_at_seconds_ = -1e18;
};

}  // namespace hiwater
