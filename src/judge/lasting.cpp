#include "judge/lasting.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace hiwater {
namespace {

/// A time that has stepped down this often follows the machine's load, and not the code.
constexpr int gains_of_a_restless_series = 2;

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

}  // namespace

void list_lasting_regressions(Comparison& comparison, const std::vector<Change>& changes,
                              std::optional<std::size_t> accepted, const NoiseOfSeries& noise_of) {
  std::map<const MetricSeries*, int> gains;
  for (const Change& change : changes) gains[change.series] += change.is_worse() ? 0 : 1;
  for (const Change& whole : changes) {
    const Subject& subject = whole.series->subject;
    const std::optional<double> noise = noise_of(*whole.series);
    const std::optional<Change> change = unaccepted_part_of(whole, accepted);
    if (!noise || !change || whole.outcome() != Outcome::worse) continue;

    const double size = std::abs(change->after - change->before);
    const double allowed =
        std::max(comparison.threshold * std::abs(change->before), subject.traits().least_change);
    const double by_chance = *noise * std::abs(change->before);
    const double left = (change->series->points.back().value - change->before) *
                        (subject.higher_is_better() ? -1 : 1);
    if (size <= allowed || left <= std::max(allowed, std::min(by_chance, size / 2))) continue;

    const bool is_restless =
        subject.unit != unit::bytes && (gains[whole.series] >= gains_of_a_restless_series ||
                                        (whole.suite_wide && levels_alternate(whole)));
    const bool is_confirmed = !is_restless && size > by_chance * share_of_one_points_noise(*change);
    if (!is_confirmed && !whole.is_drift) continue;
    const std::vector<CodeState>& states = whole.machine->states;
    (whole.is_drift ? comparison.drifts : comparison.steps)
        .push_back({subject, change->before, change->after, states[change->last_before],
                    states[change->first_after], change->first_after - change->last_before,
                    is_confirmed});
  }
}

}  // namespace hiwater
