#pragma once

// How `hiwater check` decides. A *series* is one metric of one case on one machine, with a point
// for each *state* of the code (usually a commit). The newest point is tested against the rest:
// - suite.hpp subtracts the shift common to all series of a metric, as from a slow CI runner.
// - prediction.hpp estimates the current level and the noise, on a log scale, leaving out past
//   steps and drifts. It gives a Student's t prediction interval, with a Bonferroni correction.
// - series_check.hpp widens the interval for outliers, and allows for machine load and for what a
//   pull request inherits from its base. `decide` turns the interval into a verdict.
// - lasting_regressions.hpp finds earlier regressions that were neither undone nor accepted. These
//   fail the base branch, and are only reported on a pull request.
//
// A series with fewer than three earlier points is `unsure`. Earlier points that are only lower
// bounds do not count, and are left out of the prediction.
//
// Example: a lone series has been at 100 ms for 20 commits, with 1% of noise, so the interval is
// about ±2.6%. A new point of 110 ms gives +7% to +13%: `worse`. One of 101 ms gives -1.6% to
// +3.7%, which neither excludes 0 nor lies within the 2% threshold: `unsure`, and the check passes.

#include <vector>

#include "judge/check_context.hpp"
#include "judge/comparison.hpp"

namespace hiwater {

/// `history` must end with the records of `newest`, as the last state of each of their machines.
Comparison check_newest(const History& history, const std::vector<Record>& newest,
                        CheckContext context);

/// Checks the latest commit of a history, on every machine that has measured it.
Comparison check_last_states(const History& whole, const CheckContext& context);

}  // namespace hiwater
