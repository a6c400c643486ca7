#pragma once

#include <optional>
#include <vector>

#include "stats/summary.hpp"

namespace hiwater::stats {

struct LocationEstimate {
  double value;
  Interval interval;
};

/// The location of paired differences, with an interval that may be looked at after every pair:
/// the chance that it is ever wrong is at most `alpha`. Nothing for fewer than five pairs.
std::optional<LocationEstimate> confidence_sequence(const std::vector<double>& differences,
                                                    double alpha);

}  // namespace hiwater::stats
