#pragma once

#include <string>
#include <vector>

#include "record/metrics/chosen_directions.hpp"

namespace hiwater {

/// Which direction is better for each metric, from the project's .hiwater.conf and then from
/// `settings`, which override it. Each setting is METRIC=higher|lower|ignore.
ChosenDirections chosen_directions(const std::vector<std::string>& settings);

/// A warning for each setting that matched nothing. Call after the directions have been applied.
std::vector<std::string> warnings_about(const ChosenDirections& chosen);

}  // namespace hiwater
