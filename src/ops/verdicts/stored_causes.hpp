#pragma once

#include <functional>
#include <vector>

#include "judge/comparison.hpp"
#include "probe/git/repository.hpp"

namespace hiwater {

/// Returns a verdict's base records from `back` commits before the newest base, or none if there
/// are no more.
using EarlierRecords = std::function<std::vector<Record>(const Verdict&, std::size_t back)>;

/// Adds causes to the `worse` verdicts from stored profiles: either a result's own profiles, or
/// those of a `hiwater why` run of the same case.
void add_stored_causes(Comparison& comparison, const EarlierRecords& base,
                       const std::vector<Record>& candidate, const Repository& repository);

}  // namespace hiwater
