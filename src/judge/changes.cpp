#include "judge/changes.hpp"

#include <algorithm>
#include <map>

namespace hiwater {
namespace {

using stats::Segment;

// A step must also stand out from the noise of its own two segments, at about p = 0.01.
constexpr double min_z_score = 2.5;
constexpr double z_of_95_percent = 1.96;

Conditions conditions_during(const Segment& segment, std::size_t state, const Change& change) {
  std::vector<double> rates;
  const std::vector<SeriesPoint>& points = change.series->points;
  auto point = std::partition_point(points.begin(), points.end(),
                                    [&](auto& p) { return p.state < segment.begin; });
  for (; point != points.end() && point->state < segment.end; ++point)
    rates.push_back(point->gpu_hertz);
  return {.gpu_driver = change.machine->states[state].gpu_driver,
          .gpu_hertz = stats::median(rates)};
}

/// A segment may be noisier than the series is on the whole, as when a machine was busy for a week.
double standard_error_of(const Segment& segment, const stats::Row& row, double sigma) {
  const std::vector<double> points = points_within(row, segment.begin, segment.end);
  const double segment_sigma =
      (stats::quantile(points, 0.75) - stats::quantile(points, 0.25)) / stats::iqr_per_sigma;
  return std::max(segment_sigma, sigma) / std::sqrt(static_cast<double>(points.size()));
}

/// Whether a step is an artefact of a drift: segmentation fits a staircase to a curved ramp.
bool is_part_of(const Change& step, const Change& drift) {
  return step.first_after > drift.last_before && step.last_before < drift.first_after &&
         step.is_worse() == drift.is_worse();
}

std::vector<Change> drifts_in(const MachineHistory& machine, const Suite& suite,
                              const SuiteMember& member, double threshold) {
  std::vector<stats::Drift> drifts = drifts_of(member.measured, threshold);
  const auto common = drifts.empty() ? drifts : drifts_of(suite.common_factor, threshold);
  // A shared runner's noise may hide a drift, so search again without the common factor.
  if (drifts.empty() && !suite.common_factor.empty() &&
      drifts_of(suite.common_factor, threshold).empty())
    drifts = drifts_of(member.against_suite, threshold);
  std::vector<Change> changes;
  for (const stats::Drift& drift : drifts) {
    const double before = member.scale.from(drift.start_level);
    const auto level = [&](double z_score) {
      return member.scale.shifted(before, drift.size + z_score * drift.standard_error);
    };
    if (std::abs(level(0) - before) <= member.series->subject.traits().min_change) continue;
    Change& change = changes.emplace_back(Change{&machine, member.series, drift.begin, drift.end,
                                                 before, level(0), level(-z_of_95_percent),
                                                 level(z_of_95_percent), false, true});
    for (const stats::Drift& shared : common) {
      if (shared.begin >= drift.end || drift.begin >= shared.end || shared.size / drift.size < 0.5)
        continue;
      change.suite_wide = true;
      change.last_before = shared.begin;
      change.first_after = shared.end;
    }
  }
  return changes;
}

/// A sort key from -1 (best) to 1 (worst). It orders like the ratio, but allows a base of 0.
double severity_of(const Change& change) {
  const double size =
      std::abs(change.after - change.before) / (std::abs(change.after) + std::abs(change.before));
  return change.is_worse() ? size : -size;
}

}  // namespace

void add_changes(std::vector<Change>& changes, const MachineHistory& machine, const Suite& suite,
                 const SuiteMember& member, double threshold) {
  const std::vector<Change> drifts = drifts_in(machine, suite, member, threshold);
  changes.insert(changes.end(), drifts.begin(), drifts.end());
  // Subtract the drifts first: a ramp would inflate the noise estimate, and hide nearby steps.
  const auto drifted_by = [&](std::size_t state) {
    double sum = 0;
    for (const Change& drift : drifts) {
      const double size =
          drift.suite_wide ? 0 : member.scale.to(drift.after) - member.scale.to(drift.before);
      sum += stats::Drift{.begin = drift.last_before, .end = drift.first_after, .size = size}
                 .offset_at(double(state));
    }
    return sum;
  };
  stats::Row measured = member.measured;
  stats::Row adjusted = member.against_neighbours;
  for (std::size_t state = 0; state < measured.size() && !drifts.empty(); ++state) {
    measured[state] -= drifted_by(state);
    adjusted[state] -= drifted_by(state);
  }
  const auto [segments, sigma] = segments_of(adjusted, threshold, suite.steps);
  for (std::size_t i = 1; i < segments.size(); ++i) {
    const Segment& before = segments[i - 1];
    const Segment& after = segments[i];
    const std::vector<double> points_before = points_within(measured, before.begin, before.end);
    const std::vector<double> points_after = points_within(measured, after.begin, after.end);
    Change change{&machine, member.series, before.end - 1, after.begin};
    change.suite_wide = suite.step_between(before, after);
    // A suite-wide step was removed with the common factor, so measure it on the raw points.
    const double step = change.suite_wide
                            ? stats::median(points_after) - stats::median(points_before)
                            : after.value - before.value;
    const stats::Row& judged = change.suite_wide ? measured : adjusted;
    const double standard_error = std::hypot(standard_error_of(before, judged, sigma),
                                             standard_error_of(after, judged, sigma));
    const double half_width = z_of_95_percent * standard_error;
    change.before =
        member.scale.from(stats::median(points_before) + drifted_by(change.last_before));
    change.after = member.scale.shifted(change.before, step);
    change.low = member.scale.shifted(change.before, step - half_width);
    change.high = member.scale.shifted(change.before, step + half_width);
    const double allowed =
        std::max(threshold * std::abs(change.before), member.series->subject.traits().min_change);
    if (std::abs(change.after - change.before) <= allowed ||
        std::abs(step) < min_z_score * standard_error)
      continue;
    if (std::ranges::any_of(drifts, [&](const Change& drift) { return is_part_of(change, drift); }))
      continue;
    change.cause = change_in(conditions_during(before, change.last_before, change),
                             conditions_during(after, change.first_after, change));
    changes.push_back(std::move(change));
  }
}

std::vector<Change> find_changes(const History& history, double threshold) {
  std::vector<Change> changes;
  for (const MachineHistory& machine : history) {
    for (const Suite& suite : suites_of(machine, threshold)) {
      for (const SuiteMember& member : suite.members)
        add_changes(changes, machine, suite, member, threshold);
    }
  }
  std::stable_sort(changes.begin(), changes.end(), [](const Change& a, const Change& b) {
    return severity_of(a) > severity_of(b);
  });
  return changes;
}

std::vector<Event> events_of(const std::vector<Change>& changes) {
  std::vector<Event> events;
  std::map<std::pair<const MachineHistory*, std::size_t>, std::size_t> by_state;
  for (const Change& change : changes) {
    const std::size_t at =
        change.suite_wide
            ? by_state.try_emplace({change.machine, change.first_after}, events.size())
                  .first->second
            : events.size();
    if (at == events.size()) events.emplace_back();
    events[at].push_back(&change);
  }
  return events;
}

}  // namespace hiwater
