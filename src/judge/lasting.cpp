#include "judge/lasting.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <span>

namespace hiwater {
namespace {

/// The part of a change that came after the accepted state.
std::optional<Change> unaccepted_part_of(Change change, std::optional<std::size_t> accepted) {
  if (!accepted || *accepted <= change.last_before) return change;
  if (*accepted >= change.first_after || !change.is_drift) return std::nullopt;
  const double share =
      double(*accepted - change.last_before) / double(change.first_after - change.last_before);
  change.before += share * (change.after - change.before);
  change.last_before = *accepted;
  return change;
}

/// A level is the mean of many points, and so is surer than one. The factor of 2 is for noise that
/// wanders, and for the change having been picked from the same points.
double share_of_one_points_noise(const Change& change) {
  const std::vector<SeriesPoint>& points = change.series->points;
  const auto count_if = [&](auto is_it) {
    return double(std::ranges::count_if(points, is_it, &SeriesPoint::state));
  };
  // A ramp tells its ends about as well as a sixth of its points would at each.
  const double of_ramp = change.is_drift ? double(change.first_after - change.last_before) / 6 : 0;
  const double before =
      of_ramp + count_if([&](std::size_t state) { return state <= change.last_before; });
  const double after =
      of_ramp + count_if([&](std::size_t state) { return state >= change.first_after; });
  return std::min(2 * std::sqrt(1 / before + 1 / after), 1.0);
}

/// Whether some point lies at the level of the step's other side, as with runners of two speeds.
bool levels_alternate(const Change& step) {
  return !step.is_drift && std::ranges::any_of(step.series->points, [&](const SeriesPoint& point) {
    return (std::abs(point.value - step.after) < std::abs(point.value - step.before)) !=
           (point.state >= step.first_after);
  });
}

/// A time that has gone down twice and up before, by about as much, follows the machine's load.
bool has_swung_as_far(const Change& step, const std::vector<const Change*>& of_its_series) {
  const auto size_of = [](const Change& change) {
    return std::abs(std::log(change.after / change.before));
  };
  int gains = 0;
  int losses = 0;
  for (const Change* other : of_its_series) {
    if (other != &step && size_of(*other) > size_of(step) / 1.5)
      ++(other->is_worse() ? losses : gains);
  }
  return gains >= 2 && losses >= 1;
}

double newest_without_load(const MetricSeries& series, const CheckContext& context) {
  return series.points.back().value - context.allowance_for_load(series.subject);
}

}  // namespace

void list_lasting_regressions(Comparison& comparison, const std::vector<Change>& changes,
                              const NoiseBySeries& noise, const CheckContext& context) {
  std::map<const MetricSeries*, std::vector<const Change*>> by_series;
  for (const Change& change : changes) by_series[change.series].push_back(&change);
  for (const Change& whole : changes) {
    const Subject& subject = whole.series->subject;
    const std::optional<Change> change =
        unaccepted_part_of(whole, accepted_state_of(*whole.machine, context));
    const Outcome outcome = whole.outcome();
    if (!noise.contains(whole.series) || !change ||
        (outcome != Outcome::worse && outcome != Outcome::changed))
      continue;

    const double size = std::abs(change->after - change->before);
    const double allowed =
        std::max(comparison.threshold * std::abs(change->before), subject.traits().least_change);
    const double by_chance = noise.at(whole.series) * std::abs(change->before);
    const double left = (newest_without_load(*whole.series, context) - change->before) *
                        (change->after > change->before ? 1 : -1);
    if (size <= allowed || left <= std::max(allowed, std::min(by_chance, size / 2))) continue;

    const bool stands_out = size > by_chance * share_of_one_points_noise(*change);
    if (!stands_out && !whole.is_drift) continue;
    const bool is_the_machines =
        subject.unit != unit::bytes && (has_swung_as_far(whole, by_series.at(whole.series)) ||
                                        (whole.suite_wide && levels_alternate(whole)));
    const std::vector<CodeState>& states = whole.machine->states;
    (whole.is_drift ? comparison.drifts : comparison.steps)
        .push_back({subject, change->before, change->after, states[change->last_before],
                    states[change->first_after], change->first_after - change->last_before,
                    stands_out && !is_the_machines, outcome});
  }
}

void list_early_steps(Comparison& comparison, const MachineHistory& machine,
                      const CheckContext& context) {
  constexpr double gross_for_a_time = 0.5;
  constexpr std::size_t commits_in_a_window = 50;
  const std::optional<std::size_t> accepted = accepted_state_of(machine, context);
  for (const MetricSeries& series : machine.series) {
    const std::vector<SeriesPoint>& points = series.points;
    const Subject& subject = series.subject;
    if (!subject.is_judged() || points.back().state + 1 != machine.states.size()) continue;
    // Where the window is full, its first point is not the series' own.
    const bool starts_here =
        machine.states.size() < commits_in_a_window || points.front().state > 0 || accepted == 0U;
    if (!starts_here) continue;
    const double least =
        std::max(comparison.threshold, subject.unit == unit::bytes ? 0.1 : gross_for_a_time);
    // The newest point has its own verdict, so the step must come before that.
    for (std::size_t first = 1; first < stats::least_segment_points && first + 1 < points.size();
         ++first) {
      const auto is_far_from_the_start = [&](double value) {
        return std::all_of(
            points.begin(), points.begin() + std::ptrdiff_t(first), [&](const SeriesPoint& early) {
              return !early.bounds.is_lower &&
                     Verdict{.subject = subject, .base = early.value, .value = value}.is_far_worse(
                         least);
            });
      };
      if (accepted >= points[first].state ||
          !is_far_from_the_start(newest_without_load(series, context)) ||
          !std::ranges::all_of(std::span(points).subspan(first), is_far_from_the_start,
                               &SeriesPoint::value))
        continue;
      const SeriesPoint& before = points[first - 1];
      const SeriesPoint& after = points[first];
      comparison.steps.push_back({subject, before.value, after.value, machine.states[before.state],
                                  machine.states[after.state], after.state - before.state, true,
                                  outcome_of_difference(subject, after.value > before.value)});
    }
  }
}

}  // namespace hiwater
