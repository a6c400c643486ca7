#include "ops/history/history.hpp"

#include <algorithm>
#include <utility>

#include "history/base_branch.hpp"
#include "history/order.hpp"
#include "history/series.hpp"
#include "history/transaction.hpp"
#include "ops/verdicts/directions.hpp"

namespace hiwater {
namespace {

std::vector<StoredRun> runs_in_range(Index& index, const HistoryQuery& query,
                                     const Repository& repository) {
  std::vector<StoredRun> runs = runs_in_order(index, repository);
  const std::size_t begin = query.since ? count_before(runs, *query.since, repository) : 0;
  if (query.until) runs.resize(count_until(runs, *query.until, repository));
  runs.erase(runs.begin(),
             runs.begin() + static_cast<std::ptrdiff_t>(std::min(begin, runs.size())));
  return runs;
}

bool matches_filter(const std::string& name, const std::string& wanted) {
  return wanted.empty() || matches_pattern(name, wanted);
}

}  // namespace

History stored_series(const HistoryQuery& query, const Feedback& feedback) {
  Store store = Store::open(query.database, Store::IfAbsent::refuse);
  Index index(store);
  const Repository repository;
  const Index::Wanted matches = [&](const Result& result, const Metric& metric) {
    return Subject{result.name, result.params, metric.name}.matches(query.pattern);
  };
  History history = history_of(index,
                               runs_of_branch(runs_in_range(index, query, repository), query.branch,
                                              repository, feedback.warn),
                               query.pattern.empty() ? Index::Wanted() : matches);
  chosen_directions({}).apply_to(history);
  return history;
}

std::vector<RunListing> stored_runs(const HistoryQuery& query) {
  Store store = Store::open(query.database, Store::IfAbsent::refuse);
  const auto matches = [&](const Result& result) {
    return contains_pattern(title_of(result), query.pattern);
  };
  std::vector<RunListing> listed;
  for (std::int64_t last = 0;;) {
    const std::vector<RecordText> texts = with_retries([&] { return store.texts_after(last); });
    if (texts.empty()) return listed;
    for (const RecordText& text : texts) {
      Record record = store.parse_record(text).value_or(Record());
      const std::vector<Result> results = std::exchange(record.results, {});
      if (query.pattern.empty() || std::ranges::any_of(results, matches))
        listed.push_back({text.id, std::move(record), results.size(),
                          results.empty() ? "" : title_of(results.front())});
    }
    last = texts.back().position;
  }
}

void read_stored_figures(const HistoryQuery& query, const std::string& name,
                         const std::string& metric,
                         const std::function<void(const Record&)>& take) {
  Store store = Store::open(query.database, Store::IfAbsent::refuse);
  Index index(store);
  index.read_figures(runs_in_range(index, query, Repository()), take,
                     [&](const Result& result, const Metric& stored) {
                       return matches_filter(result.name, name) &&
                              matches_filter(stored.name, metric);
                     });
}

std::vector<std::string> stored_lines(const HistoryLocation& database) {
  Store store = Store::open(database, Store::IfAbsent::refuse);
  Index index(store);
  std::vector<std::string> lines;
  index.read_texts(runs_in_order(index, Repository()), [&](const std::vector<RecordText>& texts) {
    for (const RecordText& text : texts)
      store.try_read_record(
          text.id, [&](const std::string& place) { lines.push_back(to_json_line(text, place)); });
  });
  return lines;
}

}  // namespace hiwater
