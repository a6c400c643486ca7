#pragma once

#include <optional>

#include "measure/gpu/poll.hpp"
#include "record/record.hpp"

namespace hiwater {

/// Accumulates one device's utilisation and energy over its polls.
class GpuActivity {
 public:
  explicit GpuActivity(const GpuPoll& before_start) : previous_(before_start) {}

  /// `elapsed_seconds` is the time since the previous poll.
  void add(double elapsed_seconds, const GpuPoll& poll);

  Reading<double> mean_percent() const;
  Reading<double> peak_percent() const;
  Reading<double> joules() const;
  bool has_energy_counter() const { return static_cast<bool>(previous_.energy_joules); }

 private:
  GpuPoll previous_;
  double percent_seconds_ = 0;
  double covered_seconds_ = 0;
  std::optional<double> peak_percent_;
  std::optional<double> joules_;
};

/// Over one or more devices: the mean `gpu_util`, the highest `gpu_util_peak` and the total
/// `gpu_energy`.
std::vector<Metric> activity_metrics(const std::vector<const GpuActivity*>& devices);

}  // namespace hiwater
