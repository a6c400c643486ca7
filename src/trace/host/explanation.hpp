#pragma once

#include "record/result.hpp"
#include "trace/host/observations.hpp"
#include "trace/stack_reader.hpp"
#include "trace/suppressions.hpp"

namespace hiwater {

/// Gives a result its `why`, with rows that add up to its `host_peak`. With `suppressed`, it gets
/// `host_leaked` too.
void add_explanation(Result& result, const HostObservations& seen, StackReader& stacks,
                     const std::optional<Suppressions>& suppressed);

}  // namespace hiwater
