// `hiwater changes` and `hiwater report`, which look at a whole history.

#include <fmt/core.h>

#include <algorithm>
#include <deque>

#include "base/read_file.hpp"
#include "base/write_file.hpp"
#include "cli/command.hpp"
#include "cli/input.hpp"
#include "cli/verdict_output.hpp"
#include "history/base_branch.hpp"
#include "history/order.hpp"
#include "history/series.hpp"
#include "judge/check.hpp"
#include "probe/git/repository.hpp"
#include "report/changes.hpp"
#include "report/html/page.hpp"

namespace hiwater {
namespace {

constexpr Option step_option{"threshold", "PERCENT",
                             "the least change that matters; 1% by default"};
constexpr Option branch_option{"branch", "NAME", "only the runs of this branch"};
constexpr std::size_t most_detailed_runs = 40;

using TakeRecord = std::function<void(Record)>;

std::vector<StoredRun> of_chosen_branch(const std::vector<StoredRun>& runs,
                                        const Arguments& arguments) {
  return arguments.has("branch") ? base_runs(runs, std::nullopt, arguments.text("branch")).runs
                                 : runs;
}

void read_store(const Arguments& arguments, const TakeRecord& take) {
  Store store = Store::open(arguments.text("db"), Store::IfAbsent::refuse);
  if (const auto path = arguments.text("output");
      path && absolute_path(*path) == absolute_path(store.name()))
    throw Error("--output: that file is the history itself", "choose another");
  store.read(of_chosen_branch(runs_in_order(store), arguments), take);
}

void read_files(const Arguments& arguments, const TakeRecord& take) {
  std::vector<Record> records = records_in(arguments.operands());
  std::vector<StoredRun> runs;
  for (Record& record : records) {
    std::vector<Result> results = std::exchange(record.results, {});
    runs.push_back({std::to_string(runs.size()), record});
    record.results = std::move(results);
  }
  put_in_order(runs, commits_oldest_first());
  for (const StoredRun& run : of_chosen_branch(runs, arguments))
    take(std::move(records[std::stoul(run.id)]));
}

int list_changes(const Arguments& arguments) {
  const VerdictOutput output(arguments, default_change_threshold);
  const std::string pattern = pattern_in(arguments);
  HistoryBuilder builder;
  read_store(arguments, [&](const Record& record) { builder.add(record); });
  const History history = std::move(builder).finish();
  // All are judged, since the rest of the suite tells what the machine did.
  std::vector<Change> changes = find_changes(history, output.threshold());
  std::erase_if(changes,
                [&](const Change& change) { return !change.series->subject.matches(pattern); });
  output.send(briefing_on(changes, history, output.threshold()), to_json(changes));
  return exit_status::fine;
}

/// Keeps the last run of each case that has a timeline or a trace.
void keep_details(std::deque<Record>& kept, Record record) {
  for (Result& result : std::exchange(record.results, {})) {
    if (!result.allocations && result.timeline(timeline::host).points.empty()) continue;
    std::erase_if(kept, [&](const Record& older) {
      const Result& its = older.results.front();
      return older.machine.name == record.machine.name && case_key(its) == case_key(result) &&
             (result.allocations || !its.allocations);
    });
    kept.emplace_back(record).results.push_back(std::move(result));
    if (kept.size() > most_detailed_runs) kept.pop_front();
  }
}

int write_report(const Arguments& arguments) {
  const std::string path = arguments.text("output").value_or("hiwater-report.html");
  const double threshold = arguments.share("threshold").value_or(default_change_threshold);
  for (const std::string& input : arguments.operands()) {
    if (input != "-" && absolute_path(input) == absolute_path(path))
      throw Error("--output: that file holds the results", "choose another");
  }
  require_writable(path);
  HistoryBuilder builder;
  std::deque<Record> runs;
  (arguments.operands().empty() ? read_store : read_files)(arguments, [&](Record record) {
    builder.add(record);
    keep_details(runs, std::move(record));
  });
  const History history = std::move(builder).finish();
  const std::optional<Commit> head = look_up_commit("HEAD");
  const bool is_of_this_project = arguments.operands().empty();
  write_file(path, html_report({file_name(is_of_this_project
                                              ? repository_root().value_or(absolute_path("."))
                                              : absolute_path(arguments.operands().front())),
                                head ? head->remote : "",
                                history,
                                find_changes(history, threshold),
                                check_last_states(history, std::max(threshold, default_threshold)),
                                {runs.rbegin(), runs.rend()}}));
  if (path != "-") tell(Terminal{}.paint(fmt::format("Wrote {}.", path)) + "\n");
  return exit_status::fine;
}

}  // namespace

Command changes_command() {
  return {"changes",
          "[OPTION]… [PATTERN]",
          "list every lasting step in the history, the worst first",
          Operands::words,
          {branch_option, step_option, markdown_option, json_option, db_option},
          list_changes};
}

Command report_command() {
  return {"report",
          "[OPTION]… [PATH]…",
          "write the history, or files of results, as one HTML page",
          Operands::words,
          {{"output", "FILE", "hiwater-report.html by default", 'o'},
           branch_option,
           step_option,
           db_option},
          write_report};
}

}  // namespace hiwater
