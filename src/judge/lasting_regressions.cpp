#include "judge/lasting_regressions.hpp"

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

/// A change's uncertainty as a fraction of one point's, since each level is a mean of many points.
/// The factor 2 allows for autocorrelation, and for the change being selected on the same points.
double uncertainty_fraction(const Change& change) {
  const std::vector<SeriesPoint>& points = change.series->points;
  const auto count_if = [&](auto predicate) {
    return double(std::ranges::count_if(points, predicate, &SeriesPoint::state));
  };
  const double before = count_if([&](std::size_t state) { return state <= change.last_before; });
  const double after = count_if([&](std::size_t state) { return state >= change.first_after; });
  return std::min(2 * std::sqrt(1 / before + 1 / after), 1.0);
}

/// Whether a point on one side of the step is nearer the other side's level, as on two-speed
/// runners.
bool levels_alternate(const Change& step) {
  return !step.is_drift && std::ranges::any_of(step.series->points, [&](const SeriesPoint& point) {
    return (std::abs(point.value - step.after) < std::abs(point.value - step.before)) !=
           (point.state >= step.first_after);
  });
}

/// Whether the series has also improved twice and worsened once by about as much. Such a time
/// follows the machine's load. "About as much" is two thirds of the step, or more.
bool has_similar_swings(const Change& step, const std::vector<const Change*>& series_changes) {
  const auto size_of = [](const Change& change) {
    return std::abs(std::log(change.after / change.before));
  };
  int gains = 0;
  int losses = 0;
  for (const Change* other : series_changes) {
    if (other != &step && size_of(*other) > size_of(step) / 1.5)
      ++(other->is_worse() ? losses : gains);
  }
  return gains >= 2 && losses >= 1;
}

double newest_without_load(const MetricSeries& series, const CheckContext& context) {
  return series.points.back().value - context.allowance_for_load(series.subject);
}

}  // namespace

void add_lasting_regressions(Comparison& comparison, const std::vector<Change>& changes,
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
        std::max(comparison.threshold * std::abs(change->before), subject.traits().min_change);
    const double noise_margin = noise.at(whole.series) * std::abs(change->before);
    const double remaining = (newest_without_load(*whole.series, context) - change->before) *
                             (change->after > change->before ? 1 : -1);
    if (size <= allowed || remaining <= std::max(allowed, std::min(noise_margin, size / 2)))
      continue;

    const bool is_significant = size > noise_margin * uncertainty_fraction(*change);
    if (!is_significant && !whole.is_drift) continue;
    const bool is_machine_effect =
        subject.unit != unit::bytes && (has_similar_swings(whole, by_series.at(whole.series)) ||
                                        (whole.suite_wide && levels_alternate(whole)));
    const std::vector<CodeState>& states = whole.machine->states;
    (whole.is_drift ? comparison.drifts : comparison.steps)
        .push_back({subject, change->before, change->after, states[change->last_before],
                    states[change->first_after], change->first_after - change->last_before,
                    is_significant && !is_machine_effect, outcome});
  }
}

void add_early_steps(Comparison& comparison, const MachineHistory& machine,
                     const CheckContext& context) {
  // With one or two points before a step, the noise is unknown. So the step must be more than a
  // busy machine does to a time, or an allocator to a size.
  constexpr double min_time_step = 0.5;
  constexpr double min_size_step = 0.1;
  constexpr std::size_t window_commits = 50;
  const std::optional<std::size_t> accepted = accepted_state_of(machine, context);
  for (const MetricSeries& series : machine.series) {
    const std::vector<SeriesPoint>& points = series.points;
    const Subject& subject = series.subject;
    if (!subject.is_judged() || points.back().state + 1 != machine.states.size()) continue;
    // In a full window, a series that begins at state 0 probably began before the window.
    const bool starts_here =
        machine.states.size() < window_commits || points.front().state > 0 || accepted == 0U;
    if (!starts_here) continue;
    const double min_step =
        std::max(comparison.threshold, subject.unit == unit::bytes ? min_size_step : min_time_step);
    // The newest point has its own verdict, so the step must come before that.
    for (std::size_t first = 1; first < stats::min_segment_points && first + 1 < points.size();
         ++first) {
      const auto is_far_worse_than_start = [&](double value) {
        return std::all_of(
            points.begin(), points.begin() + std::ptrdiff_t(first), [&](const SeriesPoint& early) {
              return !early.bounds.is_lower &&
                     Verdict{.subject = subject, .base = early.value, .value = value}.is_far_worse(
                         min_step);
            });
      };
      if (accepted >= points[first].state ||
          !is_far_worse_than_start(newest_without_load(series, context)) ||
          !std::ranges::all_of(std::span(points).subspan(first), is_far_worse_than_start,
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
