#pragma once

#include "record/result.hpp"
#include "trace/host/observations.hpp"
#include "trace/suppressions.hpp"
#include "trace/symbols/stack_reader.hpp"

namespace hiwater {

/// Adds the host profile, whose rows add up to `host_peak`, to a result's `why`, with the timeline,
/// the growing lines and any failed allocation. Given `suppressions`, also adds `host_leaked`.
void add_explanation(Result& result, const HostObservations& observations, StackReader& stacks,
                     const std::optional<Suppressions>& suppressions);

}  // namespace hiwater
