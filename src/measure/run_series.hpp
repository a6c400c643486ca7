#pragma once

// Combines the results of repeated runs (`--runs`) into one result with medians and spreads.

#include <optional>
#include <vector>

#include "record/metrics/repeats.hpp"
#include "record/result.hpp"

namespace hiwater {

/// The metrics of several runs, matched by name.
class PooledMetrics {
 public:
  void add(const std::vector<Metric>& run);
  std::vector<Metric> metrics() const;

 private:
  struct Entry {
    Metric prototype;  // Supplies the name, unit, scope and method.
    Repeats repeats;
  };
  std::vector<Entry> entries_;
};

/// Several runs of one command, or of one of its phases. Devices are matched by identity, and
/// phases and timelines by name. Timelines and profiles cannot be pooled, so they come from the run
/// with the highest peak, and allocations from the run with the largest leak.
class PooledRuns {
 public:
  explicit PooledRuns(Result first);
  void add(Result run);
  Result result() const;

 private:
  void pool_figures_of(Result& run);

  Result representative_;  // Its devices are in the order of `by_device_`.
  PooledMetrics metrics_;
  std::vector<PooledMetrics> by_device_;
  std::vector<PooledRuns> phases_;
};

/// Folds the results of single runs into one. Failed runs are counted, but give their figures only
/// while no run has succeeded.
class RunSeries {
 public:
  void add(Result run);

  /// There must have been a run.
  Result result() const;

 private:
  std::optional<PooledRuns> succeeded_;
  std::optional<PooledRuns> failed_;
  RunCounts counts_;
  std::vector<double> core_waits_;
  std::vector<Warning> warnings_;
};

}  // namespace hiwater
