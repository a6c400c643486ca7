#pragma once

// That a commit's figures are intended is stored as a record with no results. So it is kept,
// copied, exported and forgotten like any other, in either kind of history.

#include <set>
#include <string>
#include <vector>

#include "history/store.hpp"

namespace hiwater {

/// For the commit of `measured`.
Record acceptance_of(const Record& measured);

/// Removes the acceptances from `runs`, and returns the hashes of their commits.
std::set<std::string> take_accepted_commits(std::vector<StoredRun>& runs);

}  // namespace hiwater
