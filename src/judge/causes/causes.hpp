#pragma once

#include <array>
#include <functional>
#include <optional>
#include <vector>

#include "judge/causes/alignment.hpp"
#include "judge/comparison.hpp"

namespace hiwater {

/// A change to be explained, as the runs without a profiler measured it. It may be a fall.
struct Rise {
  const char* profile;
  double base = 0;
  double value = 0;
  double relative_error = 0;    ///< The standard error of their ratio.
  bool may_be_waiting = false;  ///< It is of a time, and nothing says how much of that is CPU time.
};

struct ProfiledRuns {
  std::array<std::vector<Result>, 2> sides;  ///< The base's, and the new side's.
  double sample_seconds = 0;                 ///< Of CPU time, from one sample to the next.
};

/// Nothing if a side has no such profile. docs/method.md has the method.
std::optional<Explanation> explain_rise(const Rise& rise, const ProfiledRuns& runs,
                                        const CodeChange& change);

/// Asks for an explanation of each verdict with that outcome which a profile can explain. A time is
/// explained by its CPU time, if that is what moved.
void explain_verdicts(
    Comparison& comparison, Outcome outcome,
    const std::function<std::optional<Explanation>(const Verdict&, const Rise&)>& explain);

}  // namespace hiwater
