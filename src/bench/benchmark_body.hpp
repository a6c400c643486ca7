#pragma once

#include "bench/workloads.hpp"
#include "record/record.hpp"

namespace hiwater {

enum class MemoryPass { wanted, skipped };

/// Times a body, and then calls it once more for its memory. `stream` is null for the host alone.
/// The result has no name yet.
Result benchmark_body(const Body& body, const Stream* stream, SamplingPlan plan,
                      MemoryPass memory = MemoryPass::wanted);

}  // namespace hiwater
