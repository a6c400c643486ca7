#pragma once

#include <optional>
#include <string>
#include <vector>

#include "history/store.hpp"
#include "probe/git/repository.hpp"

namespace hiwater {

/// The commit's time, or else the run's.
std::optional<double> time_of(const Record& record);

/// Oldest first: in git's order for the commits that the repository has, and else by time.
/// A commit's runs stay together, with those of a changed checkout last.
void put_in_order(std::vector<StoredRun>& runs, const Repository& repository);

/// Every run of a store, in order.
std::vector<StoredRun> runs_in_order(Store& store, const Repository& repository);
std::vector<Record> load_in_order(Store& store, const Repository& repository = Repository());

/// Throws unless `prefix` is the start of one id.
std::vector<StoredRun> runs_with_id(const std::vector<StoredRun>& runs, const std::string& prefix);

/// `revision` is what git takes, or the start of a stored hash. Throws if there are none.
std::vector<StoredRun> runs_of_commit(const std::vector<StoredRun>& runs,
                                      const std::string& revision, const Repository& repository);

}  // namespace hiwater
