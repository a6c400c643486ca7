#pragma once

// Finds drifts, the gradual changes in a series. The series is split at its sharp steps, and a
// linear ramp is fitted to each part by least squares. docs/method.md explains the method.

#include <cstddef>
#include <vector>

namespace hiwater::stats {

/// A ramp: the series is flat up to index `begin`, changes linearly by `size` until index `end`,
/// and is flat again.
struct Drift {
  std::size_t begin = 0;
  std::size_t end = 0;
  double start_level = 0;
  double size = 0;
  double standard_error = 0;  ///< Of `size`.

  /// The part of `size` that has accumulated by index `at`.
  double offset_at(double at) const;
};

/// The drifts of at least `min_size`, in order. All values must be finite.
std::vector<Drift> find_drifts(const std::vector<double>& values, double min_size);

/// Estimates one point's standard deviation from the median absolute successive difference, which
/// is robust to steps.
double sigma_of_differences(const std::vector<double>& values);

}  // namespace hiwater::stats
