#pragma once

// Bounds a process's memory between two ticks, from its VmHWM (peak RSS) and page-fault count.

#include "measure/host/tree_memory.hpp"

namespace hiwater {

/// The bytes attributed to the process throughout the interval: the lower of the two ticks.
Bytes steady_bytes(const TreeMemory::UsageByPid& before, const TreeMemory::ProcessUsage& now);

/// A lower bound, from a rise in VmHWM, on how far the process went above its current attribution.
Bytes proven_spike(const TreeMemory::UsageByPid& before, const TreeMemory::ProcessUsage& now,
                   const TreeMemory& tree);

/// How far a program grew between its last sample and the exec that replaced it with `now`. An exec
/// resets VmHWM, so only the fault count shows this.
Bytes growth_before_exec(const TreeMemory::ProcessUsage& replaced,
                         const TreeMemory::ProcessUsage& now);

/// An upper bound on how far the process went above its earlier attribution. 0 unless it may have
/// been larger than at both ticks.
Bytes max_spike(const TreeMemory::UsageByPid& before, const TreeMemory::ProcessUsage& now);

}  // namespace hiwater
