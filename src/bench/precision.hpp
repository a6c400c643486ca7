#pragma once

// How far a case's median may be from what another run would give. docs/harness.md has the method.

#include <optional>
#include <vector>

namespace hiwater {

/// The half-width of the median's 95% confidence interval, as a fraction of the median. Assumes
/// independent samples. Empty if there are too few.
std::optional<double> sampling_error(const std::vector<double>& times);

/// The error from drift in the machine's speed, as a fraction of the median. More samples do not
/// average it out. `times` must be in the order in which they were taken.
double drift_allowance(const std::vector<double>& times);

/// The relative error of the median of several rounds' `medians`. `round_precision` is the typical
/// relative error of one round, and `span_seconds` the time from the first round to the last.
double precision_of_rounds(const std::vector<double>& medians, double round_precision,
                           double span_seconds);

}  // namespace hiwater
