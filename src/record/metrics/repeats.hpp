#pragma once

#include <optional>
#include <string>
#include <vector>

#include "record/metrics/metric.hpp"

namespace hiwater {

/// Pools the runs of one metric. A run that has no samples counts as one sample.
class Repeats {
 public:
  void add(const Metric& run);
  void clear();

  /// The value of each run whose figure is known.
  const std::vector<double>& runs() const { return runs_; }
  const std::vector<double>& samples() const { return samples_; }
  /// Whether any run came with samples.
  bool was_sampled() const { return was_sampled_; }

  /// The figure of a single run, or the median of several runs' samples. It carries the marks of
  /// all runs, and is a lower bound if any run's figure was unknown.
  Figure figure() const;

  /// A copy of `metric` with the pooled figure and samples.
  Metric applied_to(Metric metric) const;

 private:
  std::vector<double> runs_;
  std::vector<double> samples_;
  bool was_sampled_ = false;
  std::string why_lower_bound_;
  std::string why_upper_bound_;
  std::optional<Unavailable> first_unavailable_;
};

}  // namespace hiwater
