#pragma once

// What a process did between two ticks, as far as its counters tell.

#include "measure/host/tree_memory.hpp"

namespace hiwater {

/// Its credit all through the interval.
Bytes steady_credit(const TreeMemory::UsageByPid& before, const TreeMemory::ProcessUsage& now);

/// How far above its present credit the kernel's mark proves that the process went.
Bytes proven_spike(const TreeMemory::UsageByPid& before, const TreeMemory::ProcessUsage& now,
                   const TreeMemory& tree);

/// How far above its earlier credit it may have gone, if it was larger than at both ticks. Else 0.
Bytes possible_excursion(const TreeMemory::UsageByPid& before, const TreeMemory::ProcessUsage& now);

}  // namespace hiwater
