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

/// Implements `compare --baseline impl=naive`: compares each result that has another `impl` with
/// the `impl=naive` result whose other parameters are equal. Throws if there is no such pair.
Comparison compare_with_baseline(const std::vector<Record>& records, const ParameterValue& baseline,
                                 const History& history, ChosenDirections& chosen,
                                 double threshold);

}  // namespace hiwater
