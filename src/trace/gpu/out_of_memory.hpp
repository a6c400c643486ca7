#pragma once

#include "record/result.hpp"
#include "trace/gpu/traced_memory.hpp"
#include "trace/lines/row_builder.hpp"

namespace hiwater {

/// Reports the last failed GPU allocation, unless a host failure better explains how the run ended.
void add_out_of_memory(Result& result, const Trace& trace, TracedMemory& traced_memory,
                       RowBuilder& row_builder, std::int64_t start_nanoseconds);

}  // namespace hiwater
