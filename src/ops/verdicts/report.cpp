#include "ops/verdicts/report.hpp"

#include <algorithm>
#include <deque>

#include "base/files/read_file.hpp"
#include "base/files/write_file.hpp"
#include "base/if_known.hpp"
#include "history/acceptance.hpp"
#include "history/base_branch.hpp"
#include "history/order.hpp"
#include "history/series.hpp"
#include "judge/check.hpp"
#include "ops/history/load.hpp"
#include "ops/output_file.hpp"
#include "ops/verdicts/directions.hpp"
#include "report/html/page.hpp"

namespace hiwater {
namespace {

constexpr std::size_t max_detailed_runs = 40;

/// Keeps the latest result of each case that has a timeline, an allocation trace or a profile. A
/// result with a trace is replaced only by another with a trace.
void keep_details(std::deque<Record>& kept, Record record) {
  for (Result& result : std::exchange(record.results, {})) {
    if (!result.allocations && result.why.profiles.empty() &&
        result.timeline(timeline::host).points.empty())
      continue;
    std::erase_if(kept, [&](const Record& older) {
      const Result& older_result = older.results.front();
      return older.machine.name == record.machine.name &&
             case_key(older_result) == case_key(result) &&
             (result.allocations || !older_result.allocations);
    });
    kept.emplace_back(record).results.push_back(std::move(result));
    if (kept.size() > max_detailed_runs) kept.pop_front();
  }
}

/// Returns the commits that have been accepted.
std::set<std::string> read_store(const ReportOptions& options, const Repository& repository,
                                 HistoryBuilder& builder, std::deque<Record>& details,
                                 const Feedback& feedback) {
  constexpr std::size_t max_records_searched = 1000;
  Store store = Store::open(options.database, Store::IfAbsent::refuse);
  Index index(store);
  std::vector<StoredRun> runs = runs_in_order(index, repository);
  std::set<std::string> accepted = take_accepted_commits(runs);
  runs = runs_of_branch(runs, options.branch, repository, feedback.warn);
  index.read_figures(runs, [&](const Record& record) { builder.add(record); });
  index.read_detailed_texts(runs, max_records_searched, [&](const std::vector<RecordText>& texts) {
    for (const RecordText& text : texts)
      keep_details(details, store.parse_record(text).value_or(Record()));
  });
  return accepted;
}

void read_files(const ReportOptions& options, const Repository& repository, HistoryBuilder& builder,
                std::deque<Record>& details, const Feedback& feedback) {
  std::vector<Record> records = load_records(options.result_paths, feedback);
  std::vector<StoredRun> runs;
  for (Record& record : records) {
    std::vector<Result> results = std::exchange(record.results, {});
    runs.push_back({std::to_string(runs.size()), record});
    record.results = std::move(results);
  }
  sort_oldest_first(runs, repository);
  for (const StoredRun& run : runs_of_branch(runs, options.branch, repository, feedback.warn)) {
    Record& record = records[std::stoul(run.id)];
    builder.add(record);
    keep_details(details, std::move(record));
  }
}

}  // namespace

ReportPage report_page(const ReportOptions& options, const Feedback& feedback) {
  const std::vector<std::string>& inputs = options.result_paths;
  const Repository repository;
  HistoryBuilder builder;
  std::deque<Record> runs;
  ChosenDirections chosen = chosen_directions(options.better);
  CheckContext context{.threshold = std::max(options.threshold, default_threshold)};
  if (inputs.empty()) {
    context.accepted = read_store(options, repository, builder, runs, feedback);
  } else {
    read_files(options, repository, builder, runs, feedback);
  }
  const auto history = std::make_shared<History>(std::move(builder).finish());
  chosen.apply_to(*history);
  std::ranges::for_each(warnings_about(chosen), feedback.warn);
  std::vector<Change> changes = find_changes(*history, options.threshold);

  const std::string folder = inputs.empty() ? repository.root().value_or(".") : inputs.front();
  std::string html = html_report({file_name(absolute_path(folder)),
                                  if_known(repository.look_up("HEAD")).value_or(Commit{}).remote,
                                  *history,
                                  changes,
                                  check_last_states(*history, context),
                                  {runs.rbegin(), runs.rend()}});
  return {std::move(html), history, std::move(changes)};
}

void write_report(const ReportOptions& options, const Feedback& feedback) {
  require_replaceable(options.output_path, OutputKind::page);
  if (std::ranges::any_of(options.result_paths, [&](const std::string& input) {
        return input != "-" && is_same_file(input, options.output_path);
      }))
    throw Error(options.output_path + ": that file holds the results",
                "choose another for the page");
  write_output(options.output_path, OutputKind::page, report_page(options, feedback).html);
}

}  // namespace hiwater
