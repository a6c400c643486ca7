#pragma once

#include <string>
#include <vector>

#include "ops/feedback.hpp"
#include "record/chosen_directions.hpp"

namespace hiwater {

/// Those of the project's .hiwater.conf, and then `settings`, each METRIC=higher|lower|ignore.
ChosenDirections chosen_directions(const std::vector<std::string>& settings);

/// Once they have been applied.
void warn_of_unmatched(const ChosenDirections& chosen, const Feedback& feedback);

}  // namespace hiwater
