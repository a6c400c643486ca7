#pragma once

#include <optional>
#include <vector>

#include "stats/summary.hpp"

namespace hiwater::stats {

struct Centre {
  double value;
  Interval interval;
};

/// The centre of paired differences, with an interval that may be looked at after every pair: the
/// chance that it is ever wrong is at most `risk`. Nothing for fewer than five pairs.
std::optional<Centre> running_centre(const std::vector<double>& differences, double risk);

}  // namespace hiwater::stats
