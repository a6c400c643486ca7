#pragma once

#include <optional>
#include <string>
#include <vector>

#include "record/timeline.hpp"

namespace hiwater {

/// One block character for each value, scaled from `low` to `high`. An unknown value is a space.
std::string sparkline(const std::vector<std::optional<double>>& values, double low, double high);

/// Memory over time from zero up. Each column shows the highest point in its span.
std::string sparkline(const std::vector<TimelinePoint>& points, int columns);

}  // namespace hiwater
