#pragma once

#include "ops/versus/versus.hpp"

namespace hiwater {

/// `versus --revisions`: runs one command in checkouts of two revisions. A base that does not build
/// or run gives an alert and not an error, because the change may be what adds the benchmark.
VersusAnswer compare_revisions(const VersusOptions& options, const Feedback& feedback);

}  // namespace hiwater
