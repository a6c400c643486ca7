#pragma once

// Which stored runs are the newest, and which are the history that they are held against.

#include <optional>
#include <string>
#include <vector>

#include "history/store.hpp"
#include "probe/git/repository.hpp"

namespace hiwater {

/// Those of `head`, if it has any, or else of the last. `runs` are in
/// order.
std::vector<StoredRun> newest_runs(const std::vector<StoredRun>& runs,
                                   const std::optional<Commit>& head);

struct BaseRuns {
  std::string branch;  ///< Empty if there is none to tell the runs by.
  std::vector<StoredRun> runs;
  bool is_guessed = false;     ///< No usual base has runs, so it is the branch with the most.
  bool has_the_commit = true;  ///< False for a pull request, and for a checkout with changes.
};

/// The runs of the base branch that come before `commit`, in order. With no branch given it is the
/// target of a merge request, the project's default, main or master: the first that has runs.
BaseRuns base_runs(const std::vector<StoredRun>& runs, const std::optional<Commit>& commit,
                   const std::optional<std::string>& branch, const Repository& repository);

/// With no branch given, all but those of branches that are neither merged nor checked out.
std::vector<StoredRun> runs_of_branch(const std::vector<StoredRun>& runs,
                                      const std::optional<std::string>& branch,
                                      const Repository& repository,
                                      const std::function<void(const std::string&)>& warn);

/// For each machine that one of `records` is from, enough of its last runs to know its noise.
std::vector<StoredRun> recent_runs(const std::vector<StoredRun>& runs,
                                   const std::vector<Record>& records);

}  // namespace hiwater
