#pragma once

#include "record/result.hpp"
#include "trace/gpu/traced_memory.hpp"
#include "trace/lines/named_holders.hpp"

namespace hiwater {

/// Adds the lines whose GPU memory keeps growing to a result's `growing`, whether or not it is
/// freed at exit. Returns the bytes of those that nothing excuses.
double add_growth(Result& result, const Trace& trace, TracedMemory& holdings, NamedHolders& names,
                  const Suppressions& suppressions, std::int64_t start_nanoseconds,
                  double run_seconds);

}  // namespace hiwater
