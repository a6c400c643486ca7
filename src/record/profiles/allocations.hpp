#pragma once

#include <string>
#include <vector>

#include "record/profiles/profile.hpp"

namespace hiwater {

/// The result of tracing GPU allocations. In each profile a row's `label` is the API, such as
/// "CUDA". Its `kind` is `RowKind::traced`, or else the reason why it is not counted as a leak.
struct Allocations {
  std::vector<std::string> tracers;
  Profile leaks{"leaks", "bytes"};
  Profile retained{"retained", "bytes"};
  Profile at_peak{"live_at_peak", "bytes"};
};

}  // namespace hiwater
