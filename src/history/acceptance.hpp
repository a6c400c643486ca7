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

/// A machine with several models of CPU measures an accepted commit on only one of them. On each of
/// the others that has a history, its next commit of that branch stands for it. These are given as
/// the key of the set-up, and then the hash. `runs` are in order.
std::set<std::string> accepted_on_other_setups(const std::vector<StoredRun>& runs);

/// Removes the acceptances from `runs`, and returns the hashes of their commits.
std::set<std::string> take_accepted_commits(std::vector<StoredRun>& runs);

}  // namespace hiwater
