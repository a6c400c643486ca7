#include "history/base_branch.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "base/if_known.hpp"
#include "base/system/environment.hpp"
#include "base/text/text.hpp"
#include "base/text/vocabulary.hpp"

namespace hiwater {
namespace {

using Hashes = std::unordered_set<std::string>;

constexpr std::size_t max_recent_commits = 50;
constexpr std::size_t max_results_without_commits = 50'000;

/// Empty if git failed. Callers then rely on the branch names stored in the records.
Hashes hash_set_of(const Reading<Repository::Hashes>& hashes) {
  return hashes ? Hashes(hashes->begin(), hashes->end()) : Hashes();
}

template <class Wanted>
std::vector<StoredRun> filter_by_commit(const std::vector<StoredRun>& runs, Wanted is_wanted) {
  std::vector<StoredRun> kept;
  std::copy_if(runs.begin(), runs.end(), std::back_inserter(kept),
               [&](const StoredRun& run) { return is_wanted(run.heading.commit); });
  return kept;
}

std::vector<std::string> candidate_base_branches(const Repository& repository) {
  std::vector<std::string> names{
      environment_variable("GITHUB_BASE_REF").value_or(""),
      environment_variable("CI_MERGE_REQUEST_TARGET_BRANCH_NAME").value_or(""),
      environment_variable("CI_DEFAULT_BRANCH").value_or(""),
      if_known(repository.default_branch()).value_or(""),
      "main",
      "master"};
  std::erase(names, "");
  return names;
}

/// The runs on `branch`, plus the runs that cannot be assigned to any branch. A shallow clone knows
/// few commits, so the branch name stored in a record counts as well as git's ancestry. Returns
/// nullopt if no run is known to be on `branch`.
std::optional<std::vector<StoredRun>> runs_on(const std::string& branch,
                                              const std::vector<StoredRun>& runs,
                                              const Hashes& known_to_git,
                                              const Repository& repository) {
  Hashes on_branch;
  Hashes merged;
  for (const std::string& name : {branch, "origin/" + branch}) {
    const auto ancestors = repository.ancestry_of(name);
    if (ancestors) on_branch.merge(hash_set_of(repository.first_parents_of(name)));
    merged.merge(hash_set_of(ancestors));
  }
  bool has_branch_run = false;
  std::vector<StoredRun> branch_runs =
      filter_by_commit(runs, [&](const std::optional<Commit>& commit) {
        // First parents only, so that a merge is not compared with the branch that it merges.
        const bool is_on_branch =
            commit && (on_branch.contains(commit->hash) || commit->branch == branch ||
                       (commit->branch.empty() && merged.contains(commit->hash)));
        has_branch_run = has_branch_run || is_on_branch;
        return is_on_branch || !commit ||
               (commit->branch.empty() && !known_to_git.contains(commit->hash));
      });
  return has_branch_run ? std::optional(std::move(branch_runs)) : std::nullopt;
}

/// The branch with the most commits in the history. Empty if no run names a branch.
std::string busiest_branch(const std::vector<StoredRun>& runs) {
  std::map<std::string, Hashes> commits;
  for (const StoredRun& run : runs) {
    const auto& commit = run.heading.commit;
    if (commit && !commit->branch.empty()) commits[commit->branch].insert(commit->hash);
  }
  const auto busiest =
      std::ranges::max_element(commits, {}, [](auto& branch) { return branch.second.size(); });
  return busiest == commits.end() ? "" : busiest->first;
}

BaseRuns runs_of_first_known_branch(const std::vector<std::string>& names,
                                    const std::vector<StoredRun>& runs,
                                    const Repository& repository) {
  const Hashes known_to_git = hash_set_of(repository.all_commits());
  for (const std::string& name : names) {
    if (auto branch_runs = runs_on(name, runs, known_to_git, repository))
      return {name, std::move(*branch_runs)};
  }
  return {"", runs};
}

BaseRuns runs_of_required_branch(const std::string& branch, const char* setting,
                                 const std::vector<StoredRun>& runs, const Repository& repository) {
  BaseRuns named = runs_of_first_known_branch({branch}, runs, repository);
  if (!named.branch.empty()) return named;
  throw Error(fmt::format("{}: the history has no runs of '{}'", setting, branch),
              fmt::format("{} lists what it has", vocabulary().list_runs));
}

}  // namespace

std::vector<StoredRun> newest_runs(const std::vector<StoredRun>& runs,
                                   const std::optional<Commit>& head) {
  std::vector<StoredRun> newest = filter_by_commit(
      runs, [&](auto& commit) { return head && commit && commit->hash == head->hash; });
  if (newest.empty()) newest = runs;
  if (newest.empty()) return newest;
  const auto last = newest.back().heading.commit;
  return filter_by_commit(newest, [&](auto& commit) { return is_same_code(commit, last); });
}

BaseRuns base_runs(const std::vector<StoredRun>& runs, const std::optional<Commit>& commit,
                   const std::optional<std::string>& branch, const Repository& repository) {
  const Hashes known_to_git = hash_set_of(repository.all_commits());
  BaseRuns base =
      branch ? runs_of_required_branch(*branch, vocabulary().base, runs, repository)
             : runs_of_first_known_branch(candidate_base_branches(repository), runs, repository);
  if (const std::string busiest = base.branch.empty() ? busiest_branch(runs) : "";
      !busiest.empty()) {
    base = runs_of_first_known_branch({busiest}, runs, repository);
    base.is_guessed = true;
  }
  if (!commit) return base;
  const auto is_run_of_commit = [&](const StoredRun& run) {
    return is_same_code(run.heading.commit, commit);
  };
  base.contains_commit =
      !commit->dirty &&
      (base.branch.empty() || commit->branch == base.branch ||
       (commit->branch.empty() && std::ranges::any_of(base.runs, is_run_of_commit)));

  // Drop the commits added to the base after the branch point: their changes are not the branch's.
  const Hashes ancestors = hash_set_of(repository.ancestry_of(commit->hash));
  bool reached_commit = false;
  base.runs = filter_by_commit(base.runs, [&](const std::optional<Commit>& other) {
    const bool is_same_commit = other && other->hash == commit->hash;
    reached_commit = reached_commit || is_same_commit;
    if (is_same_commit) return commit->dirty && !other->dirty;
    const bool git_knows = other && !ancestors.empty() && known_to_git.contains(other->hash);
    return !reached_commit && (!git_knows || ancestors.contains(other->hash));
  });
  if (base.runs.empty() && commit->dirty)
    base.runs = filter_by_commit(runs, [&](auto& other) { return is_same_code(other, commit); });
  return base;
}

std::vector<StoredRun> runs_of_branch(const std::vector<StoredRun>& runs,
                                      const std::optional<std::string>& branch,
                                      const Repository& repository,
                                      const std::function<void(const std::string&)>& warn) {
  if (branch) return runs_of_required_branch(*branch, vocabulary().branch, runs, repository).runs;
  const std::string base =
      runs_of_first_known_branch(candidate_base_branches(repository), runs, repository).branch;
  if (base.empty()) return runs;
  Hashes merged = hash_set_of(repository.ancestry_of("HEAD"));
  for (const std::string& name : {base, "origin/" + base})
    merged.merge(hash_set_of(repository.ancestry_of(name)));
  std::vector<StoredRun> kept = filter_by_commit(runs, [&](const std::optional<Commit>& commit) {
    return !commit || commit->branch.empty() || commit->branch == base ||
           merged.contains(commit->hash);
  });
  if (kept.size() < runs.size())
    warn(fmt::format("left out {} of branches that are not merged into {}; {} picks one",
                     counted(runs.size() - kept.size(), "run"), base, vocabulary().branch));
  return kept;
}

std::vector<StoredRun> recent_runs(const std::vector<StoredRun>& runs,
                                   const std::vector<Record>& records) {
  struct Taken {
    Hashes commits;
    std::size_t results = 0;
  };
  std::unordered_map<std::string, Taken> by_setup;
  std::set<std::string> machines;
  for (const Record& record : records) {
    by_setup[setup_key(record)];
    machines.insert(record.machine.name);
  }
  std::vector<StoredRun> recent;
  Hashes other_setups;
  for (std::size_t left = runs.size(); left > 0; --left) {
    const StoredRun& run = runs[left - 1];
    const Record& heading = run.heading;
    if (!machines.contains(heading.machine.name)) continue;
    const auto taken = by_setup.find(setup_key(heading));
    if (taken == by_setup.end()) {
      // One run is enough to show that the machine has had another set-up.
      if (other_setups.insert(setup_key(heading)).second) recent.push_back(run);
      continue;
    }
    auto& [commits, results] = taken->second;
    const bool is_full =
        commits.size() >= max_recent_commits || results >= max_results_without_commits;
    if (is_full && !(heading.commit && commits.contains(heading.commit->hash))) continue;
    if (heading.commit) {
      commits.insert(heading.commit->hash);
    } else {
      results += run.result_count;
    }
    recent.push_back(run);
  }
  std::reverse(recent.begin(), recent.end());
  return recent;
}

}  // namespace hiwater
