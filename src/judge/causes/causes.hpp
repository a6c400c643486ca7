#pragma once

// Differential profiling: attributes a change in memory or CPU time to the source lines that grew.

#include <array>
#include <functional>
#include <optional>
#include <vector>

#include "judge/causes/alignment.hpp"
#include "judge/comparison.hpp"

namespace hiwater {

/// The change to explain, as measured by the runs without a profiler. It may also be a fall.
struct Rise {
  const char* profile;  ///< The name of the profile that can explain it.
  double base = 0;
  double value = 0;
  double relative_error = 0;    ///< The standard error of `value / base`.
  bool may_be_waiting = false;  ///< A wall time, with no CPU time to show how much was waiting.
};

struct ProfiledRuns {
  std::array<std::vector<Result>, 2> sides;  ///< The base's, and the new side's.
  double sample_seconds = 0;                 ///< The CPU profiler's sampling period.
};

/// Nothing if a side lacks the profile, or the time is mostly waiting. See docs/method.md.
std::optional<Explanation> explain_rise(const Rise& rise, const ProfiledRuns& runs,
                                        const CodeChange& change);

/// Calls `explain` for each verdict with this outcome that a profile can explain, and attaches the
/// result. A wall time is explained by the CPU profile, provided that the CPU time moved too.
void explain_verdicts(
    Comparison& comparison, Outcome outcome,
    const std::function<std::optional<Explanation>(const Verdict&, const Rise&)>& explain);

}  // namespace hiwater
