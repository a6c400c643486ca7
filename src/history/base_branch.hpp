#pragma once

// Selects stored runs by git branch: the newest runs, and the base runs to compare them with. Every
// list of runs here is ordered oldest first.

#include <optional>
#include <string>
#include <vector>

#include "history/store.hpp"
#include "probe/git/repository.hpp"

namespace hiwater {

/// The runs of commit `head`, or of the last run's commit if `head` has none. Where that commit has
/// both clean and dirty runs, only the kind that comes last is returned.
std::vector<StoredRun> newest_runs(const std::vector<StoredRun>& runs,
                                   const std::optional<Commit>& head);

struct BaseRuns {
  std::string branch;  ///< Empty if no branch could be identified.
  std::vector<StoredRun> runs;
  /// No usual base branch has runs, so the branch with the most commits was chosen.
  bool is_guessed = false;
  /// Whether the commit being checked is on this branch. False for a pull request or a dirty tree.
  bool contains_commit = true;
};

/// The base branch's runs that precede `commit`. If `branch` is not given, the base is the first of
/// these that has runs: the pull request's target, the default branch, main, master.
BaseRuns base_runs(const std::vector<StoredRun>& runs, const std::optional<Commit>& commit,
                   const std::optional<std::string>& branch, const Repository& repository);

/// The runs of `branch`. The default omits only branches that are unmerged and not checked out.
std::vector<StoredRun> runs_of_branch(const std::vector<StoredRun>& runs,
                                      const std::optional<std::string>& branch,
                                      const Repository& repository,
                                      const std::function<void(const std::string&)>& warn);

/// For each set-up among `records`, its latest runs: enough to estimate the noise. Also one run of
/// each other set-up that the same machines have had.
std::vector<StoredRun> recent_runs(const std::vector<StoredRun>& runs,
                                   const std::vector<Record>& records);

}  // namespace hiwater
