#include "ops/verdicts/check.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/if_known.hpp"
#include "base/text/vocabulary.hpp"
#include "history/acceptance.hpp"
#include "history/across_cpus.hpp"
#include "history/base_branch.hpp"
#include "history/order.hpp"
#include "judge/check.hpp"
#include "ops/history/load.hpp"
#include "ops/history/save.hpp"
#include "ops/verdicts/directions.hpp"
#include "ops/verdicts/stored_causes.hpp"

namespace hiwater {
namespace {

std::vector<Record> unstored_records(const std::vector<std::string>& paths,
                                     const Feedback& feedback) {
  std::vector<Record> records = load_records(paths, feedback);
  Provenance provenance;
  for (Record& record : records) provenance.fill_in(record);
  return records;
}

/// For runs with no clean commit to group them by: takes records from the newest backwards until a
/// case repeats. `runs` is reduced to the runs that were taken.
std::vector<Record> latest_record_of_each_case(Index& index, std::vector<StoredRun>& runs) {
  std::vector<Record> latest;
  std::set<std::string> seen;
  std::vector<StoredRun> kept;
  for (bool repeats = false; !runs.empty() && !repeats; runs.pop_back()) {
    for (Record& record : index.records({runs.back()})) {
      std::set<std::string> own;  // One record may have a case twice.
      for (const Result& result : record.results) own.insert(setup_key(record) + case_key(result));
      for (const std::string& key : own) repeats = repeats || !seen.insert(key).second;
      if (repeats) break;
      latest.insert(latest.begin(), std::move(record));
      kept.push_back(runs.back());
    }
  }
  runs = std::move(kept);
  return latest;
}

/// Returns the records to check. Records with no clean commit are also removed from `runs`, so that
/// they do not become their own base.
std::vector<Record> take_newest(const Store& store, Index& index, std::vector<StoredRun>& runs,
                                std::vector<StoredRun> newest) {
  if (newest.empty())
    throw Error(fmt::format("{}: the history is empty", store.name()),
                fmt::format("add to it with {}", vocabulary().store_a_run));
  const std::optional<Commit> commit = newest.back().heading.commit;
  if (commit && !commit->dirty) return index.records(newest);
  std::vector<Record> latest = latest_record_of_each_case(index, newest);
  std::erase_if(runs, [&](const StoredRun& run) {
    return std::any_of(newest.begin(), newest.end(),
                       [&](const StoredRun& own) { return own.id == run.id; });
  });
  return latest;
}

/// Of the sorted `runs` on `place`, those of the commit that is `back` commits before the last. A
/// run with no clean commit counts as a commit of its own. Empty if there are too few commits.
std::vector<StoredRun> runs_of_earlier_commit(const std::vector<StoredRun>& runs,
                                              const std::string& place, std::size_t back) {
  std::vector<StoredRun> found;
  std::set<std::string> commits;
  for (std::size_t remaining = runs.size(); remaining > 0; --remaining) {
    const StoredRun& run = runs[remaining - 1];
    const Record& heading = run.heading;
    if (place_of(heading.machine, heading.environment) != place) continue;
    commits.insert(heading.commit && !heading.commit->dirty ? heading.commit->hash : run.id);
    if (commits.size() == back + 1) found.push_back(run);
  }
  return found;
}

std::string name_of_code(const std::optional<Commit>& commit) {
  if (!commit) return "the newest results";
  return commit->hash.substr(0, 12) + (commit->dirty ? " with changes" : "");
}

std::string why_no_history(const Store& store, const std::vector<StoredRun>& runs,
                           const Record& newest, const Comparison& comparison) {
  if (comparison.verdicts.empty() && !comparison.failed.empty()) return "every case failed";
  std::set<std::string> machines;
  bool has_this_machine = false;
  for (const StoredRun& run : runs) {
    const Record& stored = run.heading;
    if (newest.commit && is_same_code(stored.commit, newest.commit)) continue;
    has_this_machine = has_this_machine || stored.machine.name == newest.machine.name;
    machines.insert(stored.machine.name);
  }
  if (has_this_machine && !comparison.verdicts.empty()) return comparison.verdicts.front().reason;
  if (has_this_machine) return "the results have no figures, or none of a case that the base has";
  if (!machines.empty())
    return fmt::format(
        "the history has no earlier run on '{}', but has on '{}'; where runners' names vary, set "
        "HIWATER_MACHINE",
        newest.machine.name, *machines.begin());
  return fmt::format(
      "{} has no earlier run; in CI, a cache may have expired, or this job may not be given "
      "HIWATER_DB",
      store.name());
}

std::vector<std::string> alerts_about(const Commit* commit, const BaseRuns& base) {
  std::vector<std::string> alerts;
  if (!commit)
    alerts.emplace_back(
        "these results have no commit, so earlier runs of the same code may be their base");
  if (commit && base.is_guessed && base.branch == commit->branch)
    alerts.push_back(fmt::format(
        "no base branch has runs, so {} is held against its own past; if that is right, give {} {}",
        base.branch, vocabulary().base, base.branch));
  return alerts;
}

void require_acceptable(const CheckOptions& options, const std::vector<Record>& newest,
                        bool is_of_another_commit) {
  const std::optional<Commit>& commit = newest.front().commit;
  const std::string remedy = fmt::format(
      "check the commit out with no changes, store its results with {}, and accept those",
      vocabulary().store_a_run);
  if (!options.result_paths.empty()) throw Error("only stored results can be accepted", remedy);
  if (!commit || commit->dirty)
    throw Error("the newest results are of no clean commit, so they cannot be accepted", remedy);
  if (is_of_another_commit)
    throw Error("the commit that is checked out has no stored results to accept", remedy);
  Comparison failures;
  for (const Record& record : newest) failures.add_failures_of(record);
  if (!failures.failed.empty())
    throw Error(
        fmt::format("'{}' has failed, which cannot be accepted", failures.failed.front().name),
        "fix or remove it first");
}

}  // namespace

Comparison check_against_history(const CheckOptions& options, const Feedback& feedback) {
  Store store = Store::open(options.database, Store::IfAbsent::refuse);
  const Repository repository;
  const std::optional<Commit> head = if_known(repository.checked_out());
  ChosenDirections chosen = chosen_directions(options.better);
  Index index(store);
  std::vector<StoredRun> runs = runs_in_order(index, repository);
  // An acceptance is stored like a run, and this takes those out of `runs`.
  CheckContext context{.threshold = options.threshold, .accepted = take_accepted_commits(runs)};

  std::vector<Record> newest;
  if (!options.result_paths.empty()) {
    newest = unstored_records(options.result_paths, feedback);
  } else {
    newest = take_newest(
        store, index, runs,
        newest_runs(options.commit ? runs_of_commit(runs, *options.commit, repository) : runs,
                    head));
  }
  const std::optional<Commit> commit = newest.at(0).commit;
  const bool is_of_another_commit = head && commit && head->hash != commit->hash && !options.commit;
  if (options.accepts) {
    require_acceptable(options, newest, is_of_another_commit);
    if (context.accepted.insert(commit->hash).second)
      save_record(acceptance_of(newest.front()), options.database);
  }
  const BaseRuns base = base_runs(runs, commit, options.base_branch, repository);
  context.is_on_base_branch = base.contains_commit;

  RecentHistory figures = recent_history(index, base.runs, newest);
  chosen.apply_to(figures.history);
  Comparison comparison = check_newest(figures.history, figures.newest, context);

  const std::vector<StoredRun> recent = recent_runs(base.runs, newest);
  if (!base.contains_commit && !comparison.failed.empty() && !recent.empty())
    comparison.detect_new_failures(index.records(newest_runs(recent, std::nullopt)));
  const EarlierRecords earlier = [&](const Verdict& verdict, std::size_t back) {
    // Skip the commits that already have the regression.
    back += std::max(verdict.commits_worse - 1, 0);
    return index.records(runs_of_earlier_commit(recent, verdict.place, back));
  };
  add_stored_causes(comparison, earlier, newest, repository);
  comparison.candidate = name_of_code(commit);
  comparison.base =
      base.branch.empty() ? "the recent history" : "the recent history of " + base.branch;
  comparison.alerts = alerts_about(commit ? &*commit : nullptr, base);
  if (is_of_another_commit) {
    comparison.alerts.push_back(
        fmt::format("these are not the results of {:.12}, which is checked out", head->hash));
    comparison.is_inconclusive = options.result_paths.empty();
  }
  if (commit && !commit->dirty && context.accepted.contains(commit->hash))
    comparison.notes.emplace_back("the figures of this commit have been accepted");
  std::ranges::move(warnings_about(chosen), std::back_inserter(comparison.alerts));
  if (const auto git_warning = repository.git_warning()) comparison.alerts.push_back(*git_warning);
  if (!comparison.has_judged_anything() && !comparison.has_accepted_start) {
    comparison.alerts.insert(
        comparison.alerts.begin(),
        "nothing was checked: " + why_no_history(store, runs, newest.front(), comparison));
    if (comparison.failed.empty())
      comparison.notes.push_back(
          fmt::format("if the history starts here, declare that by {}", vocabulary().accept));
  }
  return comparison;
}

}  // namespace hiwater
