#pragma once

#include "record/result.hpp"
#include "trace/gpu/traced_memory.hpp"
#include "trace/lines/row_builder.hpp"

namespace hiwater {

/// Adds the lines whose GPU memory keeps growing to a result's `growing` profile, even if the
/// memory is freed at exit. Returns the total bytes of the lines that the user has not suppressed.
Figure add_growth(Result& result, const Trace& trace, TracedMemory& traced_memory,
                  RowBuilder& row_builder, const Suppressions& suppressions,
                  std::int64_t start_nanoseconds, double run_seconds);

}  // namespace hiwater
