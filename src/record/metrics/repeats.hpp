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

  /// Each run's own figure, of those that have one.
  const std::vector<double>& runs() const { return runs_; }
  const std::vector<double>& samples() const { return samples_; }
  /// Whether any run came with samples.
  bool was_sampled() const { return was_sampled_; }

  /// One run's own figure, or the median of several runs' samples. It has every run's marks, and
  /// is a lower bound if some run had no figure.
  Figure figure() const;

  /// `model`, with the pooled figure and samples.
  Metric applied_to(Metric model) const;

 private:
  std::vector<double> runs_;
  std::vector<double> samples_;
  bool was_sampled_ = false;
  std::string why_lower_bound_;
  std::string why_upper_bound_;
  std::optional<Unavailable> gap_;
};

}  // namespace hiwater
