#pragma once

#include <string>
#include <vector>

#include "judge/comparison.hpp"
#include "record/metrics/chosen_directions.hpp"

namespace hiwater {

struct ParameterValue {
  std::string name;
  std::string value;
};

/// Holds each result that has another value of the parameter against its like with that one. It
/// throws if there is no such pair.
Comparison compare_with_baseline(const std::vector<Record>& records, const ParameterValue& baseline,
                                 const History& history, ChosenDirections& chosen,
                                 double threshold);

}  // namespace hiwater
