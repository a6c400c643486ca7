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

/// Lists the `changes` that are not improvements, came after the accepted state, and still show in
/// the newest point. Series that `noise` lacks are left out.
void list_lasting_regressions(Comparison& comparison, const std::vector<Change>& changes,
                              const NoiseBySeries& noise, const CheckContext& context);

/// Lists large steps right after a series' first or second point, too early for segmentation to
/// find.
void list_early_steps(Comparison& comparison, const MachineHistory& machine,
                      const CheckContext& context);

}  // namespace hiwater
