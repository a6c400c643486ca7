#pragma once

// Revises the verdict of a before-and-after check by what a GPU framework, such as PyTorch, knows.

#include <optional>
#include <string>

#include "base/text/units.hpp"
#include "hiwater/leaks.hpp"

namespace hiwater {

struct FrameworkState {
  bool is_capturing_graph = false;
  std::string allocator_error;  ///< Why the allocators' count cannot be trusted, or empty.

  /// Set if the code ran for the first time: how far the allocators' live bytes grew. A context, a
  /// lazily loaded kernel or a library's handle shows in the driver's usage, but not there.
  std::optional<Bytes> first_run_growth;
  bool made_context = false;
  bool loads_lazily = false;
};

struct FrameworkVerdict {
  LeakReport report;
  bool only_driver_grew =
      false;  ///< In a first run. A second run would tell whether that is a leak.
  bool is_host_leak = false;
};

FrameworkVerdict revise_for_frameworks(LeakReport gpu, const std::optional<LeakReport>& host,
                                       const FrameworkState& state, Bytes tolerance);

}  // namespace hiwater
