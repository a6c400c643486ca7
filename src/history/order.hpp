#pragma once

#include <optional>
#include <string>
#include <vector>

#include "history/store.hpp"

namespace hiwater {

/// The commit's time, or else the run's.
std::optional<double> time_of(const Record& record);

/// Oldest first: in git's order for the commits that `git_order` has, and else by time.
/// A commit's runs stay together, with those of a changed checkout last.
void put_in_order(std::vector<StoredRun>& runs, const std::vector<std::string>& git_order);

/// Every run of a store, in order, by the repository here if there is one.
std::vector<StoredRun> runs_in_order(Store& store);
std::vector<Record> load_in_order(Store& store);

/// Throws unless `prefix` is the start of one id.
std::vector<StoredRun> runs_with_id(const std::vector<StoredRun>& runs, const std::string& prefix);

/// `revision` is what git takes, or the start of a stored hash. Throws if there are none.
std::vector<StoredRun> runs_of_commit(const std::vector<StoredRun>& runs,
                                      const std::string& revision);

}  // namespace hiwater
