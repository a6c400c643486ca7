#pragma once

#include "record/record.hpp"
#include "trace/gpu/trace_file.hpp"
#include "trace/stack_reader.hpp"
#include "trace/suppressions.hpp"

namespace hiwater {

/// Adds `gpu_allocated`, `gpu_leaked` and their symbolized, grouped stacks to a result.
void add_findings(Result& result, const Trace& trace, StackReader& stacks,
                  const Suppressions& suppressions);

/// Keeps the program's own frames, and drops tracer, runtime, interpreter and start-up frames.
std::vector<StackFrame> user_frames_of(std::vector<StackFrame> stack);

}  // namespace hiwater
