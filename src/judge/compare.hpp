#pragma once

#include <vector>

#include "judge/comparison.hpp"
#include "record/metrics/chosen_directions.hpp"

namespace hiwater {

/// An unpaired comparison of two sets of records that were measured at different times. `history`
/// may be empty. Where it has a case's series, that series estimates the run-to-run noise.
Comparison compare_records(const std::vector<Record>& base, const std::vector<Record>& candidate,
                           const History& history, ChosenDirections& chosen, double threshold);

}  // namespace hiwater
