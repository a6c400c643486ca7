#pragma once

#include <string>
#include <vector>

#include "record/metrics/chosen_directions.hpp"

namespace hiwater {

/// Those of the project's .hiwater.conf, and then `settings`, each METRIC=higher|lower|ignore.
ChosenDirections chosen_directions(const std::vector<std::string>& settings);

/// Once they have been applied.
std::vector<std::string> warnings_about(const ChosenDirections& chosen);

}  // namespace hiwater
