#pragma once

#include <optional>

#include "measure/gpu/poll.hpp"
#include "record/record.hpp"

namespace hiwater {

/// How busy one device was, and the energy that it took.
class GpuActivity {
 public:
  explicit GpuActivity(const GpuPoll& before_start) : previous_(before_start) {}

  void add(double elapsed_seconds, const GpuPoll& poll);

  Reading<double> mean_percent() const;
  Reading<double> peak_percent() const;
  Reading<double> joules() const;
  bool joules_are_counted() const { return static_cast<bool>(previous_.energy_joules); }

 private:
  GpuPoll previous_;
  double percent_seconds_ = 0;
  double busy_known_seconds_ = 0;
  std::optional<double> peak_percent_;
  std::optional<double> joules_;
};

/// `gpu_util`, `gpu_util_peak` and `gpu_energy` of one or more devices together.
std::vector<Metric> activity_metrics(const std::vector<const GpuActivity*>& devices);

}  // namespace hiwater
