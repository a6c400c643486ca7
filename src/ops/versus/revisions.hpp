#pragma once

#include "ops/versus/versus.hpp"

namespace hiwater {

/// For options with `revisions`. A base that does not build or run is an alert, since the change
/// may be what adds the benchmark.
VersusAnswer compare_revisions(const VersusOptions& options, const Feedback& feedback);

}  // namespace hiwater
