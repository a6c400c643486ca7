#pragma once

#include <vector>

#include "record/result.hpp"

namespace hiwater {

/// Merges one case's results from several rounds (`--rounds`) into one result, whose samples are
/// the rounds' values. `span_seconds` is the time from the first round to the last. If a round
/// failed or was skipped, returns that round's result.
Result pooled_rounds(const std::vector<Result>& rounds, double span_seconds);

}  // namespace hiwater
