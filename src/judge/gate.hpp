#pragma once

#include <algorithm>
#include <vector>

namespace hiwater {

/// What an answer comes to, for an exit status or a test. Unknown is never a pass.
enum class Gate { passed, failed, unknown };

/// The one rule for exit statuses. `parts` has a gate for each thing that was asked for. The whole
/// fails if any part is worse or broke, and passes only if there are parts and all of them passed.
inline Gate gate_of_all(const std::vector<Gate>& parts) {
  if (std::ranges::count(parts, Gate::failed) > 0) return Gate::failed;
  return parts.empty() || std::ranges::count(parts, Gate::unknown) > 0 ? Gate::unknown
                                                                       : Gate::passed;
}

}  // namespace hiwater
