#include "judge/series_check.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "judge/suite.hpp"

namespace hiwater {
namespace {

// Below this, Student's t makes an interval much wider than the noise alone would.
constexpr double ample_degrees_of_freedom = 8;
constexpr double least_harm_of_a_near_miss = 0.5;

SeriesTraits traits_of(const SuiteMember& member, double threshold) {
  const Subject& subject = member.series->subject;
  const double value = member.series->points.back().value;
  return {threshold, subject.higher_is_better(), subject.unit != unit::bytes,
          member.scale.to(value + subject.traits().jitter) - member.scale.to(value)};
}

bool excludes_no_change(stats::Interval interval) { return interval.low > 0 || interval.high < 0; }

/// Whether the whole suite has often jumped about as far before, as it does on runners of several
/// speeds. No runner does that to a size.
bool is_restless(const Suite& suite, double threshold) {
  const std::vector<double> points = stats::present_in(suite.common_factor);
  if (points.size() < 2 || suite.members.front().series->subject.unit == unit::bytes) return false;
  std::size_t jumps = 0;
  for (std::size_t at = 1; at + 1 < points.size(); ++at)
    jumps += std::abs(points[at] - points[at - 1]) > std::log1p(threshold) ? 1 : 0;
  const auto [lowest, highest] = std::minmax_element(points.begin(), points.end() - 1);
  const double beyond = std::max(points.back() - *highest, *lowest - points.back());
  return jumps >= std::max<std::size_t>(3, points.size() / 8) && beyond < *highest - *lowest;
}

/// Whether the newest run moved most members, by more than the machine is known to.
bool moved_as_a_whole(const Suite& suite, double threshold) {
  const auto common = suite.common_factor.empty()
                          ? std::nullopt
                          : prediction_error_of(suite.common_factor,
                                                {.threshold = threshold,
                                                 .is_restless = is_restless(suite, threshold)});
  if (!common || std::abs(common->shift.value) < std::log1p(threshold) ||
      !excludes_no_change(common->interval(family_alpha, outlier_threshold({&*common}))))
    return false;
  // A member has moved if it went half of the way.
  double present = 0;
  double moved = 0;
  for (const SuiteMember& member : suite.members) {
    const auto own = prediction_error_of(member.measured, traits_of(member, threshold));
    present += own ? 1 : 0;
    moved += own && own->shift.value / common->shift.value > 0.5 ? 1 : 0;
  }
  return present >= least_suite && moved >= most_of_a_suite * present;
}

/// Neighbours are picked for how well they fit the past, which so looks calmer than the next point
/// will be. The inflation, 1 + 6 / df, is what simulated suites of 500 need, at 12 to 50 commits.
std::optional<PredictionError> error_against_neighbours(const SuiteMember& member,
                                                        double threshold) {
  std::optional<PredictionError> miss =
      prediction_error_of(member.against_neighbours, traits_of(member, threshold));
  const bool was_fitted =
      stats::present_in(member.against_neighbours) != stats::present_in(member.measured);
  if (miss && was_fitted) miss->shift.standard_error *= 1 + 6 / miss->shift.degrees_of_freedom;
  return miss;
}

/// Whether the commit was run again, with the same result. An outlier does not come twice.
/// Its mildest run must be within a quarter of the shift.
bool every_run_agrees(const SeriesTest& test) {
  const std::vector<SeriesPoint>& points = test.series->points;
  const SeriesPoint& newest = points.back();
  const double shift = test.miss.shift.value;
  const double mildest = shift > 0 ? newest.lowest_run : newest.highest_run;
  return newest.runs > points[points.size() - 2].runs &&
         std::abs(test.scale.to(mildest) - test.scale.to(newest.value)) < std::abs(shift) / 4;
}

/// The interquartile range of the last few points.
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

/// The last `earlier` points before the newest are as far from the level as it is. This is how much
/// of that the newest is not to blame for: what a pull request's base has already, or was accepted.
double inherited_shift(const MachineHistory& machine, const SeriesTest& test, std::size_t earlier,
                       const CheckContext& context) {
  const std::vector<double>& unsettled = test.miss.from.unsettled;
  const std::vector<SeriesPoint>& points = test.series->points;
  const std::optional<std::size_t> accepted = accepted_state_of(machine, context);
  for (std::size_t back = 1; back <= earlier; ++back) {
    if (!context.is_on_base_branch || accepted >= points[points.size() - 1 - back].state)
      return unsettled[unsettled.size() - back];
  }
  return 0;
}

/// One low point is not the level yet, but a size that the base has just lowered is no accident,
/// and a pull request must not undo that.
double fresh_gain_of_base(const SeriesTest& test, stats::Interval interval,
                          const CheckContext& context) {
  const std::vector<double>& unsettled = test.miss.from.unsettled;
  if (context.is_on_base_branch || unsettled.empty() || test.series->subject.unit != unit::bytes)
    return 0;
  return -unsettled.back() > std::max(std::log(1.1), interval.high - interval.low)
             ? unsettled.back()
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
    const bool as_a_whole = moved_as_a_whole(suite, threshold);
    const bool restless = is_restless(suite, threshold);
    for (const SuiteMember& member : suite.members) {
      const auto plain = prediction_error_of(member.measured, traits_of(member, threshold));
      // Others' noise would only be added to a quiet series.
      const bool stands_alone = as_a_whole || (!restless && plain && plain->from.spike_allowance);
      const auto calmed = stands_alone ? std::nullopt : error_against_neighbours(member, threshold);
      const auto& own = calmed ? calmed : plain;
      if (!own) continue;
      const auto other =
          calmed ? prediction_error_of(member.against_suite, traits_of(member, threshold)) : own;
      tests.push_back({member.series, member.scale, *own, (other ? other : own)->shift.value,
                       as_a_whole, (plain ? plain : own)->shift.value});
      add_changes(changes, machine, suite, member, threshold);
    }
    // The runner's own speed is no regression.
    if (restless)
      std::erase_if(changes, [&](const Change& change) {
        return change.suite_wide && !change.is_drift &&
               change.series->subject.metric == suite.members.front().series->subject.metric;
      });
  }
  return {std::move(tests), std::move(changes)};
}

Verdict verdict_on(const MachineHistory& machine, const SeriesTest& test, double alpha,
                   double critical_value, const CheckContext& context,
                   std::vector<Verdict>& worse_in_base) {
  const PredictionError& miss = test.miss;
  const auto& unsettled = miss.from.unsettled;
  const auto as_far = [&](double point) { return point / miss.shift.value > 0.5; };
  const auto earlier =
      std::find_if_not(unsettled.rbegin(), unsettled.rend(), as_far) - unsettled.rbegin();
  // Spikes that come twice in a row are rarer, so those to allow for are smaller.
  const double for_spikes = every_run_agrees(test) ? 0 : critical_value / (earlier > 0 ? 2 : 1);
  stats::Interval interval = miss.interval(alpha, for_spikes);
  const bool may_be_an_outlier =
      !excludes_no_change(interval) && excludes_no_change(miss.interval(alpha, 0));
  // Neighbours that changed together would make one that did not look changed, so the interval
  // also covers two standard errors about the shift against the suite's median.
  const double margin = miss.shift.standard_error * 2;
  interval = {std::min(interval.low, test.shift_by_the_median - margin),
              std::max(interval.high, test.shift_by_the_median + margin)};
  // A figure that varies among a commit's own runs has not moved by less than that.
  const double spread = spread_of_runs(*test.series, test.scale);
  interval = {std::min(interval.low, miss.shift.value - spread),
              std::max(interval.high, miss.shift.value + spread)};
  const std::string remedy =
      may_be_an_outlier ? "the history has spikes as large; save another run of this commit"
      : miss.shift.degrees_of_freedom < ample_degrees_of_freedom
          ? "the history is short; more commits will narrow it"
          : "it is within the noise between runs; `hiwater versus` can tell smaller changes";
  const Subject& subject = test.series->subject;
  const auto verdict_beyond = [&](double inherited) {
    return decide(
        subject,
        {test.scale, base_points_of(*test.series).back().bounds, test.series->points.back().bounds,
         test.scale.from(miss.from.level.value + inherited), miss.shift.value - inherited,
         stats::Interval{interval.low - inherited, interval.high - inherited}, remedy},
        context.threshold, subject.traits().least_change);
  };
  Verdict verdict = verdict_beyond(0);
  const double inherited = verdict.gate() == Gate::passed
                               ? fresh_gain_of_base(test, interval, context)
                               : inherited_shift(machine, test, earlier, context);
  if (inherited != 0) {
    if (verdict.outcome == Outcome::worse && !context.is_on_base_branch)
      worse_in_base.push_back(verdict);
    verdict = verdict_beyond(inherited);
  }
  if (const double allowance = context.allowance_for_load(subject);
      allowance > 0 && verdict.gate() != Gate::passed) {
    const double value = test.series->points.back().value;
    const double by_load =
        test.scale.to(value) - test.scale.to(std::max(value - allowance, value / 100));
    const Verdict rest = verdict_beyond(inherited + by_load);
    if (rest.outcome != Outcome::worse &&
        allowance > (verdict.value - verdict.base.value_or(0)) / 2) {
      attribute_to_load(verdict);
      verdict.may_be_worse = rest.may_be_worse && rest.harm() >= least_harm_of_a_near_miss;
    }
  }
  // One run a commit strays too often for a near miss to count, unless it is large.
  if (verdict.low && verdict.harm() < least_harm_of_a_near_miss) verdict.may_be_worse = false;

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
  for (std::size_t back = 1; back <= stats::least_segment_points; ++back)
    mark_confounded(verdict, conditions_at(points[points.size() - 1 - back]),
                    conditions_at(points.back()));
  return verdict;
}

}  // namespace hiwater
