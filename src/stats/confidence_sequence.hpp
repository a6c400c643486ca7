#pragma once

#include <optional>
#include <vector>

#include "stats/summary.hpp"

namespace hiwater::stats {

struct LocationEstimate {
  double value;
  Interval interval;
};

/// Estimates the centre of paired differences, with an anytime-valid interval: it may be checked
/// after every pair, and the probability that it ever misses the true value is at most `alpha`.
/// Nullopt for fewer than five pairs.
std::optional<LocationEstimate> confidence_sequence(const std::vector<double>& differences,
                                                    double alpha);

}  // namespace hiwater::stats
