#include "ops/verdicts/changes.hpp"

#include "base/if_known.hpp"
#include "history/base_branch.hpp"
#include "history/order.hpp"
#include "history/series.hpp"
#include "ops/verdicts/directions.hpp"

namespace hiwater {
namespace {

BisectSuggestion suggestion_for(const Change& change, const std::vector<StoredRun>& runs,
                                Index& index) {
  BisectSuggestion suggestion{range_of(change), change.series->subject};
  // A phase has no command of its own.
  suggestion.subject.name =
      suggestion.subject.name.substr(0, suggestion.subject.name.find(phase_separator));
  for (const StoredRun& run : runs) {
    if (!run.heading.commit || run.heading.commit->hash != suggestion.range.second) continue;
    for (const Record& record : index.records({run})) {
      for (const Result& result : record.results) {
        if (result.command && case_key(result) == suggestion.subject.case_key())
          suggestion.command = result.command->arguments;
      }
    }
  }
  return suggestion;
}

}  // namespace

ChangesAnswer list_changes(const ChangesOptions& options, const Feedback& feedback) {
  Store store = Store::open(options.database, Store::IfAbsent::refuse);
  const Repository repository;
  ChosenDirections chosen = chosen_directions(options.better);
  Index index(store);
  const std::vector<StoredRun> runs =
      runs_of_branch(runs_in_order(index, repository), options.branch, repository, feedback.warn);
  const auto history = std::make_shared<History>(history_of(index, runs));
  chosen.apply_to(*history);
  std::ranges::for_each(warnings_about(chosen), feedback.warn);
  // Analyse every series before filtering: the rest of the suite reveals the machine's own changes.
  std::vector<Change> changes = find_changes(*history, options.threshold);
  std::erase_if(changes, [&](const Change& change) {
    return !change.series->subject.matches(options.pattern);
  });
  const auto has_a_match = [&](const MachineHistory& machine) {
    return std::ranges::any_of(machine.series, [&](const MetricSeries& series) {
      return series.subject.matches(options.pattern);
    });
  };
  if (!options.pattern.empty() && std::ranges::none_of(*history, has_a_match))
    feedback.warn("no series matches '" + options.pattern + "'");
  constexpr std::size_t max_ranges = 30;  // Each range costs a call to git.
  CommitSubjects subjects;
  std::vector<BisectSuggestion> suggestions;
  for (const Change& change : changes) {
    const auto [after, last] = range_of(change);
    if (subjects.size() == max_ranges || after.empty() || last.empty() ||
        subjects.contains({after, last}))
      continue;
    subjects[{after, last}] =
        if_known(repository.subjects(after, last)).value_or(std::vector<std::string>());
    if (!subjects[{after, last}].empty())
      suggestions.push_back(suggestion_for(change, runs, index));
  }
  return {history, std::move(changes), std::move(subjects), std::move(suggestions)};
}

}  // namespace hiwater
