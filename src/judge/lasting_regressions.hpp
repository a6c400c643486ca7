#pragma once

// A regression that lasts a few commits becomes the level that new results are compared with, and a
// slow drift never fails a single commit. So `check` also searches the history itself for both.

#include <unordered_map>

#include "judge/changes.hpp"
#include "judge/check_context.hpp"
#include "judge/comparison.hpp"

namespace hiwater {

/// The half width of each series' prediction interval, as a fraction of its level.
using NoiseBySeries = std::unordered_map<const MetricSeries*, double>;

/// Adds to `comparison.steps` or `.drifts` each change that is not an improvement, came after the
/// last commit accepted with `check --accept`, and still shows in the newest point. On the base
/// branch, a confirmed one fails the check. Series that `noise` lacks are left out.
void add_lasting_regressions(Comparison& comparison, const std::vector<Change>& changes,
                             const NoiseBySeries& noise, const CheckContext& context);

/// Adds to `comparison.steps`, as confirmed, the large steps that follow a series' first or second
/// point. Those come too early for change-point detection to find them.
void add_early_steps(Comparison& comparison, const MachineHistory& machine,
                     const CheckContext& context);

}  // namespace hiwater
