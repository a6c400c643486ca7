#pragma once

#include <vector>

#include "judge/comparison.hpp"
#include "record/metrics/chosen_directions.hpp"

namespace hiwater {

/// Compares two sets of records that were measured at different times. `history` may be empty;
/// where it has a series, that says how much one run differs from the next.
Comparison compare_records(const std::vector<Record>& base, const std::vector<Record>& candidate,
                           const History& history, ChosenDirections& chosen, double threshold);

}  // namespace hiwater
