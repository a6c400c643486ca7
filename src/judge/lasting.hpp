#pragma once

// A regression that lasts a few commits becomes the level that new results are compared with, and a
// slow drift never stands out at all. So both are looked for in the history itself.

#include <unordered_map>

#include "judge/changes.hpp"
#include "judge/check_context.hpp"
#include "judge/comparison.hpp"

namespace hiwater {

/// The share by which one point of a series may stray by chance.
using NoiseBySeries = std::unordered_map<const MetricSeries*, double>;

/// Lists those of `changes` that are not for the better, came after the accepted state, and still
/// show in the newest point. Series with no `noise` are left out.
void list_lasting_regressions(Comparison& comparison, const std::vector<Change>& changes,
                              const NoiseBySeries& noise, const CheckContext& context);

/// The same for a gross step after a series' first point or two, which are too few to be a level.
void list_early_steps(Comparison& comparison, const MachineHistory& machine,
                      const CheckContext& context);

}  // namespace hiwater
