#pragma once

// An acceptance marks a commit's performance change as intended. It is stored as a record with no
// results, so it is copied, exported and deleted like any other record, in SQLite and PostgreSQL.

#include <set>
#include <string>
#include <vector>

#include "history/store.hpp"

namespace hiwater {

/// An acceptance of the commit at which `measured` was recorded.
Record acceptance_of(const Record& measured);

/// Removes the acceptances from `runs`, and returns the hashes of their commits.
std::set<std::string> take_accepted_commits(std::vector<StoredRun>& runs);

}  // namespace hiwater
