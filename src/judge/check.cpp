#include "judge/check.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "judge/cases.hpp"
#include "judge/changes.hpp"
#include "judge/lasting.hpp"
#include "judge/prediction.hpp"
#include "judge/suite.hpp"

namespace hiwater {
namespace {

// Below this, Student's t makes an interval much wider than the noise alone would.
constexpr double ample_degrees_of_freedom = 8;
constexpr double least_harm_of_a_near_miss = 0.5;

struct SeriesTest {
  const MetricSeries* series;
  LogScale scale;
  PredictionError miss;
  double shift_by_the_median;  // Of the suite, in place of the neighbours'.
  bool suite_wide;
  double measured_shift;  // Before the suite's own was taken out.
};

bool is_new(const MachineHistory& machine, const MetricSeries& series) {
  return series.points.back().state + 1 == machine.states.size();
}

/// The points before the newest that can be a base, oldest first.
std::vector<SeriesPoint> base_points_of(const MetricSeries& series) {
  std::vector<SeriesPoint> points(series.points.begin(), series.points.end() - 1);
  std::erase_if(points, [](const SeriesPoint& point) { return point.bounds.is_lower; });
  return points;
}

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

struct MachineTests {
  std::vector<SeriesTest> tests;
  std::vector<Change> changes;
};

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

/// The latest state of the machine that the user has accepted.
std::optional<std::size_t> accepted_state_of(const MachineHistory& machine,
                                             const CheckContext& context) {
  for (std::size_t state = machine.states.size(); state-- > 0;) {
    const std::optional<Commit>& commit = machine.states[state].commit;
    if (commit && !commit->dirty && context.accepted.contains(commit->hash)) return state;
  }
  return std::nullopt;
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
  const double inherited =
      verdict.gate() == Gate::passed ? 0 : inherited_shift(machine, test, earlier, context);
  if (inherited != 0) {
    if (verdict.outcome == Outcome::worse && !context.is_on_base_branch)
      worse_in_base.push_back(verdict);
    verdict = verdict_beyond(inherited);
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

std::string why_no_history(const MachineHistory& machine, const History& history) {
  for (const MachineHistory& other : history) {
    if (other.machine.name != machine.machine.name ||
        other.environment.key() != machine.environment.key())
      continue;
    const std::string change = change_in({other.machine.cpu, join(other.machine.gpus, ", ")},
                                         {machine.machine.cpu, join(machine.machine.gpus, ", ")});
    if (!change.empty()) return change + ", which starts a history of its own";
  }
  return fmt::format("not enough history: none on {}", machine.place());
}

/// For a series that is too short to judge. `earlier` is another of its case, from before.
Verdict verdict_without_history(const MachineHistory& machine, const MetricSeries& series,
                                const MetricSeries* earlier, const History& history,
                                double threshold) {
  Verdict verdict{
      .subject = series.subject, .place = machine.place(), .value = series.points.back().value};
  const std::vector<SeriesPoint> base_points = base_points_of(series);
  const std::size_t before = base_points.size();
  if (before > 0) verdict.base = base_points.back().value;
  if (verdict.base > 0.0) verdict.ratio = verdict.value / *verdict.base;
  // A metric that a known case has only now is new, like a new case.
  const bool is_a_new_metric =
      earlier && series.points.size() == 1 && earlier->setup == series.setup;
  Verdict against_last = verdict;  // Where all are lower bounds, they still show a large rise.
  if (!verdict.base && series.points.size() > 1) against_last.base = series.points.end()[-2].value;
  verdict.may_be_worse =
      against_last.base ? against_last.is_far_worse(threshold) : !is_a_new_metric;
  if (!earlier) {
    verdict.reason = why_no_history(machine, history);
  } else if (series.points.size() == 1 && earlier->setup != series.setup) {
    verdict.reason =
        fmt::format("its set-up changed from '{}' to '{}', which starts a history of its own",
                    earlier->setup, series.setup);
  } else {
    verdict.reason = fmt::format("not enough history: {}, and it takes {}",
                                 counted(before, "earlier point"), least_history);
    if (before + 1 < series.points.size()) verdict.reason += "; lower bounds do not count";
  }
  return verdict;
}

/// Says what became of each series that has no test.
void account_for_the_rest(Comparison& comparison, const MachineHistory& machine,
                          const std::vector<SeriesTest>& tests, const History& history) {
  std::unordered_set<const MetricSeries*> tried;
  for (const SeriesTest& test : tests) tried.insert(test.series);
  std::unordered_map<std::string, const MetricSeries*> earlier_by_case;
  for (const MetricSeries& series : machine.series) {
    if (series.points.front().state + 1 < machine.states.size())
      earlier_by_case[series.subject.case_key()] = &series;
  }

  CaseSet now;
  CaseSet ended;
  CaseSet first_seen;
  for (const MetricSeries& series : machine.series) {
    const Subject& subject = series.subject;
    if (series.points.back().state + 2 == machine.states.size()) ended.add(subject);
    if (!is_new(machine, series)) continue;
    now.add(subject);
    if (tried.contains(&series) || !subject.is_judged()) continue;
    const MetricSeries* earlier = earlier_by_case[subject.case_key()];
    if (earlier || machine.states.size() == 1) {
      comparison.verdicts.push_back(
          verdict_without_history(machine, series, earlier, history, comparison.threshold));
    } else {
      first_seen.add(subject);
    }
  }
  ended.list_vanished(now, comparison);
  first_seen.list_appeared({}, comparison);
}

/// The runner's speed is taken out of every figure, which a regression of all cases would be too.
void note_slow_runner(Comparison& comparison, const std::vector<SeriesTest>& tests) {
  constexpr double worth_telling = 0.1;
  std::vector<double> taken_out;
  for (const SeriesTest& test : tests) {
    if (test.series->subject.unit == unit::seconds)
      taken_out.push_back(test.measured_shift - test.miss.shift.value);
  }
  if (taken_out.empty() || stats::median(taken_out) < std::log1p(worth_telling)) return;
  comparison.notes.push_back(
      fmt::format("the whole suite ran {:.0f}% slower than usual; it has done so before, so that "
                  "is attributed to the machine, and taken out of the new figures",
                  100 * std::expm1(stats::median(taken_out))));
}

void note_regressions_of_base(Comparison& comparison, const std::vector<Verdict>& worse_in_base) {
  if (worse_in_base.empty()) return;
  const Subject& first = worse_in_base.front().subject;
  comparison.notes.push_back(fmt::format(
      "the base itself has just got worse in {} {}{}, which does not count against this change",
      first.title(), first.metric,
      worse_in_base.size() > 1 ? fmt::format(" and {} more", worse_in_base.size() - 1) : ""));
}

/// The newest state is the accepted one, so whatever its figures are is intended.
void accept_verdicts_from(Comparison& comparison, std::size_t first) {
  std::vector<Verdict>& verdicts = comparison.verdicts;
  const auto accepted = std::stable_partition(
      verdicts.begin() + std::ptrdiff_t(first), verdicts.end(), [](const Verdict& verdict) {
        return verdict.outcome != Outcome::worse && verdict.outcome != Outcome::changed;
      });
  std::move(accepted, verdicts.end(), std::back_inserter(comparison.asides));
  verdicts.erase(accepted, verdicts.end());
  for (std::size_t at = first; at < verdicts.size(); ++at) verdicts[at].may_be_worse = false;
}

void add_tested_verdicts(Comparison& comparison, const MachineHistory& machine,
                         const MachineTests& found, double alpha, const CheckContext& context) {
  const std::vector<SeriesTest>& tests = found.tests;
  note_slow_runner(comparison, tests);
  std::vector<const PredictionError*> misses;
  misses.reserve(tests.size());
  for (const SeriesTest& test : tests) misses.push_back(&test.miss);
  const double critical_value = outlier_threshold(misses);
  std::unordered_map<const MetricSeries*, double> noise;
  std::vector<Verdict> worse_in_base;
  for (const SeriesTest& test : tests) {
    comparison.verdicts.push_back(
        verdict_on(machine, test, alpha, critical_value, context, worse_in_base));
    // A step that the newest point is still being failed for needs no second mention.
    if (comparison.verdicts.back().commits_worse < 2)
      noise[test.series] =
          std::expm1(test.miss.interval(alpha, critical_value).high - test.miss.shift.value);
  }
  note_regressions_of_base(comparison, worse_in_base);
  list_lasting_regressions(comparison, found.changes, accepted_state_of(machine, context),
                           [&](const MetricSeries& series) {
                             const auto own = noise.find(&series);
                             return own == noise.end() ? std::nullopt : std::optional(own->second);
                           });
}

Comparison verdicts_on(const std::vector<const MachineHistory*>& machines, const History& history,
                       const CheckContext& context, Comparison comparison = {}) {
  comparison.threshold = context.threshold;
  comparison.is_of_base_branch = context.is_on_base_branch;
  std::vector<MachineTests> by_machine;
  double test_count = 0;
  for (const MachineHistory* machine : machines)
    test_count += static_cast<double>(
        by_machine.emplace_back(tests_on(*machine, context.threshold)).tests.size());
  for (std::size_t i = 0; i < machines.size(); ++i) {
    const MachineHistory& machine = *machines[i];
    const std::size_t first = comparison.verdicts.size();
    account_for_the_rest(comparison, machine, by_machine[i].tests, history);
    if (!by_machine[i].tests.empty())
      add_tested_verdicts(comparison, machine, by_machine[i], family_alpha / test_count, context);
    const std::optional<std::size_t> accepted = accepted_state_of(machine, context);
    if (accepted == machine.states.size() - 1) accept_verdicts_from(comparison, first);
    if (accepted && *accepted + least_history >= machine.states.size())
      comparison.has_declared_start = true;
  }
  return comparison;
}

/// What `check` would have read.
MachineHistory recent_part_of(const MachineHistory& machine) {
  constexpr std::size_t most_states = 51;
  const std::size_t first = machine.states.size() - std::min(machine.states.size(), most_states);
  MachineHistory recent{machine.machine,
                        machine.environment,
                        {machine.states.begin() + std::ptrdiff_t(first), machine.states.end()}};
  for (const MetricSeries& series : machine.series) {
    MetricSeries own{series.subject, series.setup};
    for (const SeriesPoint& point : series.points) {
      if (point.state >= first) own.points.emplace_back(point).state -= std::uint32_t(first);
    }
    if (!own.points.empty()) recent.series.push_back(std::move(own));
  }
  return recent;
}

bool has_a_figure(const Result& result) {
  return result.status == Status::ok &&
         std::any_of(result.metrics.begin(), result.metrics.end(),
                     [](auto& metric) { return metric.figure.is_known(); });
}

}  // namespace

Comparison check_newest(const History& history, const std::vector<Record>& newest,
                        const CheckContext& context) {
  Comparison comparison;
  std::unordered_set<std::string> checked;
  for (const Record& record : newest) {
    comparison.list_failures_of(record);
    if (std::any_of(record.results.begin(), record.results.end(), has_a_figure))
      checked.insert(setup_key(record));
  }
  std::vector<const MachineHistory*> machines;
  for (const MachineHistory& machine : history) {
    if (checked.contains(machine.key())) machines.push_back(&machine);
  }
  comparison = verdicts_on(machines, history, context, std::move(comparison));
  for (const Record& record : newest) comparison.doubt_work_elsewhere(record.results);
  comparison.has_broken_a_case = !comparison.failed.empty();
  explain_vanished_cases(comparison, newest);
  const std::optional<Commit>& commit = newest.at(0).commit;
  if (commit && !commit->dirty && context.accepted.contains(commit->hash)) {
    for (UnjudgedCase& one : comparison.vanished) one.may_have_broken = false;
  }
  return comparison;
}

Comparison check_last_states(const History& whole, const CheckContext& context) {
  History history;
  for (const MachineHistory& machine : whole) history.push_back(recent_part_of(machine));
  std::vector<const MachineHistory*> machines;
  const CodeState* latest = nullptr;
  for (const MachineHistory& machine : history) {
    if (!latest || machine.states.back().unix_time > latest->unix_time)
      latest = &machine.states.back();
  }
  for (const MachineHistory& machine : history) {
    if (is_same_code(machine.states.back().commit, latest->commit)) machines.push_back(&machine);
  }
  return verdicts_on(machines, history, context);
}

}  // namespace hiwater
