#pragma once

// A regression that lasts a few commits becomes the level that new results are compared with, and a
// slow drift never stands out at all. So both are looked for in the history itself.

#include <functional>
#include <optional>

#include "judge/changes.hpp"
#include "judge/comparison.hpp"

namespace hiwater {

/// For a series, the share by which one point may stray by chance. Nothing if that is unknown.
using NoiseOfSeries = std::function<std::optional<double>(const MetricSeries&)>;

/// Lists those of `changes` that are for the worse, came after the `accepted` state, and still show
/// in the newest point.
void list_lasting_regressions(Comparison& comparison, const std::vector<Change>& changes,
                              std::optional<std::size_t> accepted, const NoiseOfSeries& noise_of);

}  // namespace hiwater
