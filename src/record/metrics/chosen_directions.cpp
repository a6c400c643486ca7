#include "record/metrics/chosen_directions.hpp"

#include <fmt/format.h>

namespace hiwater {

void ChosenDirections::add(std::string_view setting, const std::string& where, Origin origin) {
  const std::size_t mark = setting.rfind('=');
  const std::string name(trim(setting.substr(0, mark)));
  const std::string word = lower_case(trim(setting.substr(mark + 1)));
  if (mark == std::string_view::npos || name.empty() ||
      (word != "higher" && word != "lower" && word != "ignore"))
    throw Error(fmt::format("{}: cannot read '{}'", where, setting),
                "give METRIC=higher, METRIC=lower or METRIC=ignore");
  const Direction better = word == "higher"  ? Direction::higher
                           : word == "lower" ? Direction::lower
                                             : Direction::neither;
  choices_.push_back({name, better, origin == Origin::this_call});
}

void ChosenDirections::apply_to(Subject& subject) {
  for (Choice& choice : choices_) {
    // A pattern may match the case's name too, because ASV's metrics have no other name. Parameters
    // are matched only by a pattern with "=", or "*rows*" would match every metric of the case
    // "load rows=9".
    const bool has_params = choice.name.find('=') != std::string::npos;
    if (matches_pattern(subject.metric, choice.name) ||
        matches_pattern(subject.name, choice.name) ||
        (has_params && matches_pattern(subject.title(), choice.name))) {
      subject.preference = {choice.better};
      choice.is_unmatched = false;
    }
  }
}

void ChosenDirections::apply_to(History& history) {
  for (MachineHistory& machine : history) {
    for (MetricSeries& series : machine.series) apply_to(series.subject);
  }
}

std::vector<std::string> ChosenDirections::unmatched() const {
  std::vector<std::string> names;
  for (const Choice& choice : choices_) {
    if (choice.is_unmatched) names.push_back(choice.name);
  }
  return names;
}

}  // namespace hiwater
