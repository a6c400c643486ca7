#pragma once

#include <algorithm>

namespace hiwater {

/// Holds recurring work to a share of one core. Work may start while the budget is not in debt.
class CpuBudget {
 public:
  CpuBudget(double share_of_core, double savings_seconds)
      : share_(share_of_core), savings_seconds_(savings_seconds) {}

  bool allows(double now) const { return now >= clear_at_; }

  /// When the debt will be paid off.
  double clear_at() const { return clear_at_; }

  void spend(double now, double cpu_seconds) {
    clear_at_ = std::max(clear_at_, now - savings_seconds_ / share_) + cpu_seconds / share_;
  }

 private:
  double share_;
  double savings_seconds_;
  double clear_at_ = -1e18;
};

}  // namespace hiwater
