#include "report/changes.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "report/cells.hpp"

namespace hiwater {
namespace {

std::string verdict_in_words(const Change& change) {
  std::string words = name_of(change.outcome());
  if (change.suite_wide) words = "may be the machine";
  if (!change.cause.empty()) words = change.cause;
  if (!change.is_drift) return words;
  return fmt::format("{}, a drift over {}", words,
                     counted(change.first_after - change.last_before, "commit"));
}

std::string caption_of(const Change& change, const CommitSubjects& subjects) {
  constexpr std::size_t max_subjects = 3;
  std::string caption = short_name_of(change.machine->states[change.last_before]) + ".." +
                        short_name_of(change.machine->states[change.first_after]);
  const auto known = subjects.find(range_of(change));
  if (known == subjects.end() || known->second.empty()) return caption;
  std::vector<std::string> shown;
  for (const std::string& subject : known->second) {
    if (shown.size() < max_subjects) shown.push_back(shortened(subject, 60));
  }
  if (known->second.size() > max_subjects)
    shown.push_back(fmt::format("and {} more", known->second.size() - max_subjects));
  return caption + "  " + join(shown, "; ");
}

std::vector<Cell> event_row(const Event& event, bool show_machine) {
  const Change& change = *event[event.size() / 2];  // The median: an event is sorted by size.
  const Subject& subject = change.series->subject;
  const auto ratio = change.ratio(change.after);
  const bool is_confounded =
      change.suite_wide || !change.cause.empty() || change.outcome() == Outcome::changed;
  std::vector<Cell> row{
      {change.suite_wide ? fmt::format("the whole suite, {} series", event.size())
                         : subject.title()},
      {subject.metric},
      {change.suite_wide ? "" : format_quantity(change.before, subject.unit)},
      {change.suite_wide ? "" : format_quantity(change.after, subject.unit)},
      {ratio ? format_ratio(*ratio) : no_figure, is_confounded       ? Ink::yellow
                                                 : change.is_worse() ? Ink::red
                                                                     : Ink::green},

      {verdict_in_words(change), Ink::faint}};
  if (show_machine) row.insert(row.begin() + 1, {change.machine->place(), Ink::faint});
  return row;
}

}  // namespace

VerdictSummary summarize(const std::vector<Change>& changes, const History& history,
                         const CommitSubjects& subjects, double threshold) {
  std::size_t series = 0;
  std::size_t max_commits = 0;
  for (const MachineHistory& machine : history) {
    series += machine.series.size();
    max_commits = std::max(max_commits, machine.states.size());
  }
  const bool show_machine = history.size() > 1;
  VerdictSummary summary{{},
                         fmt::format("{} series over {}", series, counted(max_commits, "commit")),
                         show_machine ? "lllrrrl" : "llrrrl",
                         {"case", "metric", "before", "after", "change", ""}};
  if (show_machine) summary.columns.insert(summary.columns.begin() + 1, "machine");
  const std::vector<Event> events = events_of(changes);
  std::map<std::string, std::size_t> group_by_caption;
  std::vector<std::pair<std::string, std::vector<const Event*>>> groups;
  for (const Event& event : events) {
    const std::string caption = caption_of(*event.front(), subjects);
    const std::size_t at = group_by_caption.try_emplace(caption, groups.size()).first->second;
    if (at == groups.size()) groups.push_back({caption, {}});
    groups[at].second.push_back(&event);
  }
  for (const auto& [caption, group_events] : groups) {
    summary.captions[summary.rows.size()] = caption;
    for (const Event* event : group_events) summary.rows.push_back(event_row(*event, show_machine));
  }
  std::vector<const Subject*> moved;
  moved.reserve(changes.size());
  for (const Change& change : changes) moved.push_back(&change.series->subject);
  remark_on_guessed_directions(summary, moved);
  summary.headline = {
      fmt::format("{} of {:.3g}% or more",
                  events.empty() ? "No lasting change" : counted(events.size(), "lasting change"),
                  100 * threshold),
      Ink::bold};
  if (max_commits < min_states_for_change) {
    summary.headline.text =
        fmt::format("Not enough history: a change takes {} commits to show", min_states_for_change);
  }
  return summary;
}

}  // namespace hiwater
