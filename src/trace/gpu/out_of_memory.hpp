#pragma once

#include "record/result.hpp"
#include "trace/gpu/traced_memory.hpp"
#include "trace/lines/named_holders.hpp"

namespace hiwater {

/// Gives a result the last request to a GPU that failed, unless one to the host matters more.
void add_out_of_memory(Result& result, const Trace& trace, TracedMemory& holdings,
                       NamedHolders& names, std::int64_t start_nanoseconds);

}  // namespace hiwater
