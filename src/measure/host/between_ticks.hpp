#pragma once

// What a process did between two ticks, as far as its counters tell.

#include "measure/host/tree_memory.hpp"

namespace hiwater {

/// Its credit all through the interval.
Bytes steady_credit(const Holdings::Accounts& before, const Holdings::Account& now);

/// How far above its present credit the kernel's mark proves that the process went.
Bytes proven_spike(const Holdings::Accounts& before, const Holdings::Account& now,
                   const Holdings& tree);

/// How far above its earlier credit it may have gone, if it was larger than at both ticks. Else 0.
Bytes possible_excursion(const Holdings::Accounts& before, const Holdings::Account& now);

}  // namespace hiwater
