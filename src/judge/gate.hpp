#pragma once

#include <algorithm>
#include <vector>

namespace hiwater {

/// The overall outcome of a check, for an exit status or a test. `unknown` is never a pass.
enum class Gate { passed, failed, unknown };

/// Combines the gates of everything that was asked for; every exit status follows this rule. The
/// whole fails if any part failed, and passes only if there are parts and all of them passed.
inline Gate gate_of_all(const std::vector<Gate>& parts) {
  if (std::ranges::count(parts, Gate::failed) > 0) return Gate::failed;
  return parts.empty() || std::ranges::count(parts, Gate::unknown) > 0 ? Gate::unknown
                                                                       : Gate::passed;
}

}  // namespace hiwater
