#pragma once

#include "record/record.hpp"
#include "trace/gpu/trace_file.hpp"
#include "trace/suppressions.hpp"
#include "trace/symbols/stack_reader.hpp"

namespace hiwater {

/// Adds `gpu_allocated`, `gpu_leaked` and their symbolized, grouped stacks to a result.
void add_findings(Result& result, const Trace& trace, StackReader& stacks,
                  const Suppressions& suppressions);

}  // namespace hiwater
