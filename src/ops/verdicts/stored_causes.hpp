#pragma once

#include <functional>
#include <vector>

#include "judge/comparison.hpp"
#include "probe/git/repository.hpp"

namespace hiwater {

/// Gives a verdict's base records one commit at a time, the newest first, and then none.
using EarlierRecords = std::function<std::vector<Record>(const Verdict&, std::size_t back)>;

/// Explains what is worse by the profiles that the records have: a result's own, or that of the
/// same case under `why`.
void add_stored_causes(Comparison& comparison, const EarlierRecords& base,
                       const std::vector<Record>& candidate, const Repository& repository);

}  // namespace hiwater
