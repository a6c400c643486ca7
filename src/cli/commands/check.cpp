#include "judge/check.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "cli/command.hpp"
#include "cli/input.hpp"
#include "cli/verdict_output.hpp"
#include "history/base_branch.hpp"
#include "history/order.hpp"
#include "history/provenance.hpp"
#include "history/series.hpp"
#include "probe/git/repository.hpp"

namespace hiwater {
namespace {

std::vector<Record> unstored_records(const std::vector<std::string>& paths) {
  std::vector<Record> records = records_in(paths);
  Provenance provenance;
  for (Record& record : records) provenance.fill_in(record);
  return records;
}

/// Of runs that no commit pins down, the newest go back to where a case repeats. `runs` keeps
/// those.
std::vector<Record> last_round_of(Store& store, std::vector<StoredRun>& runs) {
  std::vector<Record> round;
  std::set<std::string> seen;
  std::vector<StoredRun> kept;
  for (bool repeats = false; !runs.empty() && !repeats; runs.pop_back()) {
    for (Record& record : store.records({runs.back()})) {
      for (const Result& result : record.results)
        repeats = repeats || !seen.insert(setup_key(record) + case_key(result)).second;
      if (repeats) break;
      round.insert(round.begin(), std::move(record));
      kept.push_back(runs.back());
    }
  }
  runs = std::move(kept);
  return round;
}

std::vector<Record> take_newest(Store& store, std::vector<StoredRun>& runs,
                                const std::optional<std::string>& revision) {
  std::vector<StoredRun> newest = newest_runs(revision ? runs_of_commit(runs, *revision) : runs);
  if (newest.empty())
    throw Error(fmt::format("{}: the history is empty", store.name()),
                "add to it with `hiwater run --save`");
  const std::optional<Commit> commit = newest.back().heading.commit;
  if (commit && !commit->dirty) return store.records(newest);
  std::vector<Record> round = last_round_of(store, newest);
  std::erase_if(runs, [&](const StoredRun& run) {
    return std::any_of(newest.begin(), newest.end(),
                       [&](const StoredRun& own) { return own.id == run.id; });
  });
  return round;
}

std::string name_of_code(const std::optional<Commit>& commit) {
  if (!commit) return "the newest results";
  return commit->hash.substr(0, 12) + (commit->dirty ? " with changes" : "");
}

int check(const Arguments& arguments) {
  const VerdictOutput output(arguments);
  if (arguments.has("results") && arguments.has("commit"))
    throw Error("--results and --commit each say what to check", "give one");
  Store store = Store::open(arguments.text("db"), Store::IfAbsent::refuse);
  std::vector<StoredRun> runs = runs_in_order(store);
  const std::vector<Record> newest = arguments.has("results")
                                         ? unstored_records(arguments.all("results"))
                                         : take_newest(store, runs, arguments.text("commit"));
  const std::optional<Commit> commit = newest.at(0).commit;
  const BaseRuns base = base_runs(runs, commit, arguments.text("base"));

  HistoryBuilder builder;
  store.read(recent_runs(base.runs, newest), [&](const Record& record) { builder.add(record); });
  builder.add_as_one_state(newest);
  const History history = std::move(builder).finish();
  Comparison comparison = check_newest(history, newest, output.threshold());
  comparison.candidate = name_of_code(commit);
  comparison.base =
      base.branch.empty() ? "the recent history" : "the recent history of " + base.branch;
  if (const auto head = look_up_commit("HEAD");
      head && commit && head->hash != commit->hash && !arguments.has("commit"))
    comparison.notes.push_back(
        fmt::format("these are not the results of {:.12}, which is checked out", head->hash));
  return output.send(comparison);
}

}  // namespace

Command check_command() {
  return {"check",
          "[OPTION]…",
          "exit 1 if the newest results are worse than the history",
          Operands::none,
          {{"base", "BRANCH", "the branch whose history they are held against"},
           {"commit", "REVISION", "check this commit's stored results"},
           {"results", "PATH", "check a file or folder, without storing it; may be repeated"},
           threshold_option,
           strict_option,
           markdown_option,
           json_option,
           db_option},
          check};
}

}  // namespace hiwater
