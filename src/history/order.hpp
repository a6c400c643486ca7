#pragma once

// Sorts stored runs into history order, and finds runs by id, commit or date.

#include <optional>
#include <string>
#include <vector>

#include "history/index/index.hpp"
#include "probe/git/repository.hpp"

namespace hiwater {

/// The commit's Unix time if known, or else the run's start time.
std::optional<double> time_of(const Record& record);

/// Sorts oldest first: in git's order for commits that the repository has, and otherwise by time. A
/// commit's runs stay together, with those of a dirty working tree last.
void sort_oldest_first(std::vector<StoredRun>& runs, const Repository& repository);

/// All groups of the index, oldest first.
std::vector<StoredRun> runs_in_order(Index& index, const Repository& repository);

/// How many of the sorted `runs` precede a date or commit. `count_until` is inclusive.
std::size_t count_before(const std::vector<StoredRun>& runs, const std::string& date_or_commit,
                         const Repository& repository);
std::size_t count_until(const std::vector<StoredRun>& runs, const std::string& date_or_commit,
                        const Repository& repository);

/// The runs whose id starts with `prefix`. Throws unless exactly one id matches.
std::vector<StoredRun> runs_with_id(const std::vector<StoredRun>& runs, const std::string& prefix);

/// `revision` is any git revision, or a prefix of a stored hash. Throws if no run matches.
std::vector<StoredRun> runs_of_commit(const std::vector<StoredRun>& runs,
                                      const std::string& revision, const Repository& repository);

}  // namespace hiwater
