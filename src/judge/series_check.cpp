#include "judge/series_check.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "judge/suite.hpp"

namespace hiwater {
namespace {

// Below this, Student's t makes an interval much wider than the noise alone would.
constexpr double enough_degrees_of_freedom = 8;
// A suite that jumps this often runs on machines of several speeds. The code seldom does that.
constexpr std::size_t min_runner_jumps = 3;
constexpr std::size_t commits_per_runner_jump = 8;
// An `unsure` estimate must be this much worse (50%) to block a pass.
constexpr double min_near_miss_worsening = 0.5;

SeriesTraits traits_of(const SuiteMember& member, double threshold) {
  const Subject& subject = member.series->subject;
  const double value = member.series->points.back().value;
  return {threshold, subject.higher_is_better(), subject.unit != unit::bytes,
          member.scale.to(value + subject.traits().jitter) - member.scale.to(value)};
}

bool excludes_no_change(stats::Interval interval) { return interval.low > 0 || interval.high < 0; }

/// Whether the whole suite has often jumped about as far before, as on a pool of CI runners with
/// different speeds. Never true of sizes, which do not depend on the runner's speed.
bool runner_speed_varies(const Suite& suite, double threshold) {
  const std::vector<double> points = stats::present_values(suite.common_factor);
  if (points.size() < 2 || suite.members.front().series->subject.unit == unit::bytes) return false;
  std::size_t jumps = 0;
  for (std::size_t at = 1; at + 1 < points.size(); ++at)
    jumps += std::abs(points[at] - points[at - 1]) > std::log1p(threshold) ? 1 : 0;
  const auto [lowest, highest] = std::minmax_element(points.begin(), points.end() - 1);
  const double beyond = std::max(points.back() - *highest, *lowest - points.back());
  return jumps >= std::max(min_runner_jumps, points.size() / commits_per_runner_jump) &&
         beyond < *highest - *lowest;
}

/// Whether the members' median moved in the newest state, by more than its usual noise.
bool whole_suite_moved(const Suite& suite, double threshold) {
  const auto common =
      suite.common_factor.empty()
          ? std::nullopt
          : prediction_error_of(suite.common_factor,
                                {.threshold = threshold,
                                 .runner_speed_varies = runner_speed_varies(suite, threshold)});
  return common && std::abs(common->shift.value) >= std::log1p(threshold) &&
         excludes_no_change(common->interval(family_alpha, outlier_threshold({&*common})));
}

/// Neighbours are selected for fitting the past, so the in-sample noise is too low (overfitting).
/// The inflation, 1 + 6 / df, is what simulated suites of 500 need, at 12 to 50 commits.
std::optional<PredictionError> error_against_neighbours(const SuiteMember& member,
                                                        double threshold) {
  std::optional<PredictionError> error =
      prediction_error_of(member.against_neighbours, traits_of(member, threshold));
  const bool was_fitted =
      stats::present_values(member.against_neighbours) != stats::present_values(member.measured);
  if (error && was_fitted) error->shift.standard_error *= 1 + 6 / error->shift.degrees_of_freedom;
  return error;
}

/// Whether the newest commit was rerun and the shift recurred, which rules out an outlier. The run
/// with the smallest shift must differ from the commit's value by under a quarter of the shift.
bool every_run_agrees(const SeriesTest& test) {
  const std::vector<SeriesPoint>& points = test.series->points;
  const SeriesPoint& newest = points.back();
  const double shift = test.error.shift.value;
  const double least_shifted = shift > 0 ? newest.lowest_run : newest.highest_run;
  return newest.runs > points[points.size() - 2].runs &&
         std::abs(test.scale.to(least_shifted) - test.scale.to(newest.value)) < std::abs(shift) / 4;
}

/// The interquartile range of a commit's own runs, pooled over the last five commits.
double spread_of_runs(const MetricSeries& series, const LogScale& scale) {
  constexpr std::size_t last_few = 5;
  std::vector<double> ranges;
  for (const SeriesPoint& point :
       std::span(series.points).last(std::min(series.points.size(), last_few))) {
    const double range = scale.to(point.upper_quartile) - scale.to(point.lower_quartile);
    ranges.push_back(std::isfinite(range) ? range : 0);
  }
  // One commit's disturbed runs must not hide a regression in a time.
  return series.subject.unit == unit::bytes ? std::ranges::max(ranges) : stats::median(ranges);
}

/// The part of the shift that the newest commit did not cause, because a pull request's base has it
/// already or the user accepted it. The `earlier` points before the newest are similarly shifted.
double inherited_shift(const MachineHistory& machine, const SeriesTest& test, std::size_t earlier,
                       const CheckContext& context) {
  const std::vector<double>& recent_offsets = test.error.model.recent_offsets;
  const std::vector<SeriesPoint>& points = test.series->points;
  const std::optional<std::size_t> accepted = accepted_state_of(machine, context);
  for (std::size_t back = 1; back <= earlier; ++back) {
    if (!context.is_on_base_branch || accepted >= points[points.size() - 1 - back].state)
      return recent_offsets[recent_offsets.size() - back];
  }
  return 0;
}

/// The (negative) offset of a size that a pull request's base has just lowered, or 0. One low point
/// is not yet a new level, but a drop in a size is real, and the pull request must not undo it.
double recent_base_improvement(const SeriesTest& test, stats::Interval interval,
                               const CheckContext& context) {
  const std::vector<double>& recent_offsets = test.error.model.recent_offsets;
  if (context.is_on_base_branch || recent_offsets.empty() ||
      test.series->subject.unit != unit::bytes)
    return 0;
  return -recent_offsets.back() > std::max(std::log(1.1), interval.high - interval.low)
             ? recent_offsets.back()
             : 0;
}

void attribute_to_load(Verdict& verdict) {
  verdict.outcome = Outcome::unsure;
  verdict.reason =
      "other work kept the machine's cores busy, which can explain it; `hiwater versus` allows for "
      "that";
}

}  // namespace

std::vector<SeriesPoint> base_points_of(const MetricSeries& series) {
  std::vector<SeriesPoint> points(series.points.begin(), series.points.end() - 1);
  std::erase_if(points, [](const SeriesPoint& point) { return point.bounds.is_lower; });
  return points;
}

MachineTests tests_on(const MachineHistory& machine, double threshold) {
  std::vector<SeriesTest> tests;
  std::vector<Change> changes;
  for (const Suite& suite : suites_of(machine, threshold)) {
    const bool is_suite_wide = whole_suite_moved(suite, threshold);
    for (const SuiteMember& member : suite.members) {
      const auto raw = prediction_error_of(member.measured, traits_of(member, threshold));
      const auto adjusted =
          is_suite_wide ? std::nullopt : error_against_neighbours(member, threshold);
      const auto& chosen = adjusted ? adjusted : raw;
      if (!chosen) continue;
      const auto by_median =
          adjusted ? prediction_error_of(member.against_suite, traits_of(member, threshold))
                   : chosen;
      tests.push_back({member.series, member.scale, *chosen,
                       (by_median ? by_median : chosen)->shift.value, is_suite_wide,
                       (raw ? raw : chosen)->shift.value});
      add_changes(changes, machine, suite, member, threshold);
    }
  }
  return {std::move(tests), std::move(changes)};
}

Verdict verdict_on(const MachineHistory& machine, const SeriesTest& test, double alpha,
                   double critical_value, const CheckContext& context,
                   std::vector<Verdict>& worse_in_base) {
  const PredictionError& error = test.error;
  const auto& recent_offsets = error.model.recent_offsets;
  const auto is_similarly_shifted = [&](double point) { return point / error.shift.value > 0.5; };
  const auto earlier =
      std::find_if_not(recent_offsets.rbegin(), recent_offsets.rend(), is_similarly_shifted) -
      recent_offsets.rbegin();
  // Two spikes in a row are rarer than one, so a second shifted commit halves the margin. Without
  // that, most slowdowns of 20% in Django's history would still pass at their second commit.
  const double spike_threshold =
      every_run_agrees(test) ? 0 : critical_value / (earlier > 0 ? 2 : 1);
  stats::Interval interval = error.interval(alpha, spike_threshold);
  const bool may_be_outlier =
      !excludes_no_change(interval) && excludes_no_change(error.interval(alpha, 0));
  // If the neighbours changed together, an unchanged series would seem to change. So the shift
  // against the suite's median must be as clear.
  const double disagreement = test.shift_against_suite - error.shift.value;
  (disagreement < 0 ? interval.low : interval.high) += disagreement;
  // A shift must also exceed the spread among a commit's own runs.
  const double spread = spread_of_runs(*test.series, test.scale);
  interval = {std::min(interval.low, error.shift.value - spread),
              std::max(interval.high, error.shift.value + spread)};
  const std::string remedy =
      may_be_outlier ? "the history has spikes as large; save another run of this commit"
      : error.shift.degrees_of_freedom < enough_degrees_of_freedom
          ? "the history is short; more commits will narrow it"
          : "it is within the noise between runs; `hiwater versus` can tell smaller changes";
  const Subject& subject = test.series->subject;
  const auto verdict_beyond = [&](double inherited) {
    return decide(
        subject,
        {test.scale, base_points_of(*test.series).back().bounds, test.series->points.back().bounds,
         test.scale.from(error.model.level.value + inherited), error.shift.value - inherited,
         stats::Interval{interval.low - inherited, interval.high - inherited}, remedy},
        context.threshold, subject.traits().min_change);
  };
  Verdict verdict = verdict_beyond(0);
  const double inherited = verdict.gate() == Gate::passed
                               ? recent_base_improvement(test, interval, context)
                               : inherited_shift(machine, test, earlier, context);
  if (inherited != 0) {
    if (verdict.outcome == Outcome::worse && !context.is_on_base_branch)
      worse_in_base.push_back(verdict);
    verdict = verdict_beyond(inherited);
  }
  if (const double allowance = context.allowance_for_load(subject);
      allowance > 0 && verdict.gate() != Gate::passed) {
    const double value = test.series->points.back().value;
    const double load_shift =
        test.scale.to(value) - test.scale.to(std::max(value - allowance, value / 100));
    const Verdict without_load = verdict_beyond(inherited + load_shift);
    if (without_load.outcome != Outcome::worse &&
        allowance > (verdict.value - verdict.base.value_or(0)) / 2) {
      attribute_to_load(verdict);
      verdict.may_be_worse =
          without_load.may_be_worse && without_load.worsening() >= min_near_miss_worsening;
    }
  }
  // With one run per commit, near misses are too common to block a pass unless they are large.
  if (verdict.low && verdict.worsening() < min_near_miss_worsening) verdict.may_be_worse = false;

  if (verdict.outcome == Outcome::worse)
    verdict.commits_worse = inherited == 0 ? static_cast<int>(earlier) + 1 : 1;
  verdict.place = machine.place();
  verdict.suite_wide = test.suite_wide;
  const auto conditions_at = [&](const SeriesPoint& point) {
    return Conditions{.gpu_driver = machine.states[point.state].gpu_driver,
                      .gpu_hertz = point.gpu_hertz};
  };
  // Conditions that changed a commit or two ago have no segment of their own yet.
  const std::vector<SeriesPoint>& points = test.series->points;
  for (std::size_t back = 1; back <= stats::min_segment_points; ++back)
    mark_confounded(verdict, conditions_at(points[points.size() - 1 - back]),
                    conditions_at(points.back()));
  return verdict;
}

}  // namespace hiwater
