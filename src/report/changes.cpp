#include "report/changes.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/clock.hpp"
#include "report/cells.hpp"

namespace hiwater {
namespace {

std::string short_name_of(const CodeState& state) {
  if (state.commit) return state.commit->hash.substr(0, 8) + (state.commit->dirty ? "+" : "");
  return state.unix_time ? format_utc(*state.unix_time) : "?";
}

std::vector<Cell> event_row(const Event& event, bool with_place) {
  const Change& change = *event[event.size() / 2];  // They are in order of size.
  const Subject& subject = change.series->subject;
  const auto ratio = change.ratio(change.after);
  const bool is_confounded = change.suite_wide || !change.cause.empty();
  std::vector<Cell> row{
      {change.suite_wide ? fmt::format("the whole suite, {} series", event.size())
                         : subject.title()},
      {subject.metric},
      {change.suite_wide ? "" : format_quantity(change.before, subject.unit)},
      {change.suite_wide ? "" : format_quantity(change.after, subject.unit)},
      {ratio ? format_ratio(*ratio) : no_figure, is_confounded       ? Ink::yellow
                                                 : change.is_worse() ? Ink::red
                                                                     : Ink::green},
      {short_name_of(change.machine->states[change.last_before]) + ".." +
       short_name_of(change.machine->states[change.first_after])},
      {!change.cause.empty() ? change.cause
       : change.suite_wide   ? "may be the machine"
       : change.is_worse()   ? "worse"
                             : "better",
       Ink::faint}};
  if (with_place) row.insert(row.begin() + 1, {change.machine->place(), Ink::faint});
  return row;
}

}  // namespace

Briefing briefing_on(const std::vector<Change>& changes, const History& history, double threshold) {
  std::size_t series = 0;
  std::size_t longest = 0;
  for (const MachineHistory& machine : history) {
    series += machine.series.size();
    longest = std::max(longest, machine.states.size());
  }
  const bool with_place = history.size() > 1;
  Briefing briefing{{},
                    fmt::format("{} series over {}", series, counted(longest, "commit")),
                    with_place ? "lllrrrll" : "llrrrll",
                    {"case", "metric", "before", "after", "change", "commits", ""}};
  if (with_place) briefing.columns.insert(briefing.columns.begin() + 1, "machine");
  const std::vector<Event> events = events_of(changes);
  for (const Event& event : events) briefing.rows.push_back(event_row(event, with_place));
  briefing.headline = {
      fmt::format("{} of {:.3g}% or more",
                  events.empty() ? "No lasting change" : counted(events.size(), "lasting change"),
                  100 * threshold),
      Ink::bold};
  if (longest < least_states_for_a_change) {
    briefing.headline.text = fmt::format("Not enough history: a change takes {} commits to show",
                                         least_states_for_a_change);
  }
  return briefing;
}

}  // namespace hiwater
