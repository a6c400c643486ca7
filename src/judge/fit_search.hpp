#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "stats/power_law.hpp"

namespace hiwater {

/// Looks for the largest whole number that fits, where all below it do too. It predicts that from
/// how the figures have grown, and falls back on halving.
class FitSearch {
 public:
  using Value = std::int64_t;

  /// The values to choose from, which are 0 or more: these, or else a range.
  struct Choices {
    std::vector<Value> listed;  ///< In order.
    Value first = 0;
    Value last = 0;
    Value step = 1;

    /// The largest that is no larger, or else the first.
    Value up_to(double value) const;
  };

  /// It ends when the gap that is left is at most `within`, as a share of the answer.
  FitSearch(Choices choices, double within);

  /// `shares` is how much it took of each limit, in the same order every time.
  void add_fitting(Value value, const std::vector<double>& shares);
  void add_too_large(Value value);

  std::optional<Value> next() const;

  const Choices& choices() const { return choices_; }
  std::optional<Value> largest() const { return fits_; }
  std::optional<Value> smallest_too_large() const { return too_large_; }

 private:
  std::optional<Value> choice_after(Value value) const;

  /// Where the first limit will be reached, if anything grows.
  std::optional<double> prediction() const;
  double target() const;

  Choices choices_;
  double within_;
  std::optional<Value> fits_;
  std::optional<Value> too_large_;
  std::vector<std::vector<stats::Point>> shares_;  // Of each limit.
  int misses_ = 0;  // Predictions in a row that were too low, or if negative, too high.
};

}  // namespace hiwater
