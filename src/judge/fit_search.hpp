#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "stats/power_law.hpp"

namespace hiwater {

/// Searches for the largest integer that stays within the limits, assuming that usage is monotonic.
/// It extrapolates a power law from the trials so far, and falls back on bisection.
class FitSearch {
 public:
  using Value = std::int64_t;

  /// The non-negative values to choose from: `listed`, or if that is empty, a range.
  struct Choices {
    std::vector<Value> listed;  ///< Ascending.
    Value first = 0;
    Value last = 0;
    Value step = 1;

    /// The largest choice that is at most `value`, or else the first choice.
    Value up_to(double value) const;
  };

  /// The search ends when the remaining gap is at most `tolerance` × the largest fitting value.
  FitSearch(Choices choices, double tolerance);

  /// `fractions` has the trial's usage of each limit (1 is all of it), always in the same order.
  void add_fitting(Value value, const std::vector<double>& fractions);
  void add_too_large(Value value);

  std::optional<Value> next() const;

  const Choices& choices() const { return choices_; }
  std::optional<Value> largest() const { return fits_; }
  std::optional<Value> smallest_too_large() const { return too_large_; }

 private:
  std::optional<Value> choice_after(Value value) const;

  /// The value at which the first limit will be reached. Nothing if no usage grows.
  std::optional<double> prediction() const;
  double target() const;

  Choices choices_;
  double tolerance_;
  std::optional<Value> fits_;
  std::optional<Value> too_large_;
  std::vector<std::vector<stats::Point>> usage_;  // For each limit: (value, fraction used).
  int miss_streak_ = 0;  // Consecutive predictions that were too low; negative for too high.
};

}  // namespace hiwater
