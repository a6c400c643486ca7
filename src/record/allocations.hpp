#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/units.hpp"

namespace hiwater {

/// Empty text, and a line of 0, are unknown.
struct StackFrame {
  std::string function;
  std::string file;
  int line = 0;
  std::string module;
  std::uint64_t address = 0;  ///< Within the module.
};

/// The allocations of one call stack, innermost frame first.
struct AllocationGroup {
  Bytes bytes = 0;
  std::int64_t count = 0;
  std::string api;
  std::string reason;  ///< Why it is retained, and no leak.
  std::vector<StackFrame> stack;
};

/// What tracing found. Each list has its largest group first.
struct Allocations {
  std::vector<std::string> tracers;
  std::vector<AllocationGroup> leaks;
  std::vector<AllocationGroup> retained;
  std::vector<AllocationGroup> at_peak;
};

}  // namespace hiwater
