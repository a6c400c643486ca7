#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/text/units.hpp"
#include "record/profiles/stack.hpp"

namespace hiwater {

/// The allocations of one call stack.
struct AllocationGroup {
  Bytes bytes = 0;
  std::int64_t count = 0;
  std::string api;
  std::string reason;  ///< Why the group counts as retained on purpose, and not as a leak.
  Stack stack;
};

/// The result of tracing GPU allocations. Each list has its largest group first.
struct Allocations {
  std::vector<std::string> tracers;
  std::vector<AllocationGroup> leaks;
  std::vector<AllocationGroup> retained;
  std::vector<AllocationGroup> at_peak;
};

}  // namespace hiwater
