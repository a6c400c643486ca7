#include "judge/check.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "judge/cases.hpp"
#include "judge/lasting_regressions.hpp"
#include "judge/series_check.hpp"

namespace hiwater {
namespace {

bool has_newest_point(const MachineHistory& machine, const MetricSeries& series) {
  return series.points.back().state + 1 == machine.states.size();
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

/// For a series that is too short to test. `earlier` is an older series of the same case, or null.
Verdict verdict_without_history(const MachineHistory& machine, const MetricSeries& series,
                                const MetricSeries* earlier, const History& history,
                                const CheckContext& context) {
  Verdict verdict{
      .subject = series.subject, .place = machine.place(), .value = series.points.back().value};
  const std::vector<SeriesPoint> base_points = base_points_of(series);
  const std::size_t base_count = base_points.size();
  if (base_count > 0) verdict.base = base_points.back().value;
  if (verdict.base > 0.0) verdict.ratio = verdict.value / *verdict.base;
  // A new metric of a known case does not block the check, just as a new case does not.
  const bool is_new_metric = earlier && series.points.size() == 1 && earlier->setup == series.setup;
  Verdict against_last = verdict;  // Even a base that is a lower bound can show a large rise.
  if (!verdict.base && series.points.size() > 1) against_last.base = series.points.end()[-2].value;
  against_last.value -= context.allowance_for_load(series.subject);
  against_last.ratio.reset();
  verdict.may_be_worse =
      against_last.base ? against_last.is_far_worse(context.threshold) : !is_new_metric;
  if (!earlier) {
    verdict.reason = why_no_history(machine, history);
  } else if (series.points.size() == 1 && earlier->setup != series.setup) {
    verdict.reason =
        fmt::format("its set-up changed from '{}' to '{}', which starts a history of its own",
                    earlier->setup, series.setup);
  } else {
    verdict.reason = fmt::format("not enough history: {}, and it takes {}",
                                 counted(base_count, "earlier point"), min_history);
    if (base_count + 1 < series.points.size()) verdict.reason += "; lower bounds do not count";
  }
  return verdict;
}

/// Reports each series that has no test as appeared, vanished or short of history.
void report_untested_series(Comparison& comparison, const MachineHistory& machine,
                            const std::vector<SeriesTest>& tests, const History& history,
                            const CheckContext& context) {
  std::unordered_set<const MetricSeries*> tested;
  for (const SeriesTest& test : tests) tested.insert(test.series);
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
    if (!has_newest_point(machine, series)) continue;
    now.add(subject);
    if (tested.contains(&series) || !subject.is_judged()) continue;
    const MetricSeries* earlier = earlier_by_case[subject.case_key()];
    if (earlier || machine.states.size() == 1) {
      comparison.verdicts.push_back(
          verdict_without_history(machine, series, earlier, history, context));
    } else {
      first_seen.add(subject);
    }
  }
  ended.list_vanished(now, comparison);
  first_seen.list_appeared({}, comparison);
}

/// Notes a large correction for the runner's speed, since it would also hide a suite-wide
/// regression.
void note_slow_runner(Comparison& comparison, const std::vector<SeriesTest>& tests) {
  constexpr double min_noted_slowdown = 0.1;
  std::vector<double> corrections;
  for (const SeriesTest& test : tests) {
    if (test.series->subject.unit == unit::seconds)
      corrections.push_back(test.measured_shift - test.error.shift.value);
  }
  if (corrections.empty() || stats::median(corrections) < std::log1p(min_noted_slowdown)) return;
  comparison.notes.push_back(
      fmt::format("the whole suite ran {:.0f}% slower than usual; it has done so before, so that "
                  "is attributed to the machine, and taken out of the new figures",
                  100 * std::expm1(stats::median(corrections))));
}

void note_regressions_of_base(Comparison& comparison, const std::vector<Verdict>& worse_in_base) {
  if (worse_in_base.empty()) return;
  const Subject& first = worse_in_base.front().subject;
  comparison.notes.push_back(fmt::format(
      "the base itself has just got worse in {} {}{}, which does not count against this change",
      first.title(), first.metric,
      worse_in_base.size() > 1 ? fmt::format(" and {} more", worse_in_base.size() - 1) : ""));
}

/// For an accepted commit: moves its regressions, from verdict `first` on, to the asides.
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
  std::vector<const PredictionError*> errors;
  errors.reserve(tests.size());
  for (const SeriesTest& test : tests) errors.push_back(&test.error);
  const double critical_value = outlier_threshold(errors);
  NoiseBySeries noise;
  std::vector<Verdict> worse_in_base;
  for (const SeriesTest& test : tests) {
    comparison.verdicts.push_back(
        verdict_on(machine, test, alpha, critical_value, context, worse_in_base));
    // A step that already fails the newest point's verdict is not also listed as lasting.
    if (comparison.verdicts.back().commits_worse < 2)
      noise[test.series] =
          std::expm1(test.error.interval(alpha, critical_value).high - test.error.shift.value);
  }
  note_regressions_of_base(comparison, worse_in_base);
  add_lasting_regressions(comparison, found.changes, noise, context);
}

Comparison verdicts_on(const std::vector<const MachineHistory*>& machines, const History& history,
                       const CheckContext& context, Comparison comparison = {}) {
  comparison.threshold = context.threshold;
  comparison.is_on_base_branch = context.is_on_base_branch;
  std::vector<MachineTests> by_machine;
  double test_count = 0;
  for (const MachineHistory* machine : machines)
    test_count += static_cast<double>(
        by_machine.emplace_back(tests_on(*machine, context.threshold)).tests.size());
  for (std::size_t i = 0; i < machines.size(); ++i) {
    const MachineHistory& machine = *machines[i];
    const std::size_t first = comparison.verdicts.size();
    report_untested_series(comparison, machine, by_machine[i].tests, history, context);
    if (!by_machine[i].tests.empty())
      add_tested_verdicts(comparison, machine, by_machine[i], family_alpha / test_count, context);
    add_early_steps(comparison, machine, context);
    const std::optional<std::size_t> accepted = accepted_state_of(machine, context);
    if (accepted == machine.states.size() - 1) accept_verdicts_from(comparison, first);
    if (accepted && *accepted + min_history >= machine.states.size())
      comparison.has_accepted_start = true;
  }
  return comparison;
}

/// The window that `check` reads: the newest state and the 50 before it.
MachineHistory recent_part_of(const MachineHistory& machine) {
  constexpr std::size_t max_states = 51;
  const std::size_t first = machine.states.size() - std::min(machine.states.size(), max_states);
  MachineHistory recent{machine.machine,
                        machine.environment,
                        {machine.states.begin() + std::ptrdiff_t(first), machine.states.end()}};
  for (const MetricSeries& series : machine.series) {
    MetricSeries recent_series{series.subject, series.setup};
    for (const SeriesPoint& point : series.points) {
      if (point.state >= first)
        recent_series.points.emplace_back(point).state -= std::uint32_t(first);
    }
    if (!recent_series.points.empty()) recent.series.push_back(std::move(recent_series));
  }
  return recent;
}

bool has_any_figure(const Result& result) {
  return result.status == Status::ok &&
         std::any_of(result.metrics.begin(), result.metrics.end(),
                     [](auto& metric) { return metric.figure.is_known(); });
}

}  // namespace

Comparison check_newest(const History& history, const std::vector<Record>& newest,
                        CheckContext context) {
  Comparison comparison;
  std::unordered_set<std::string> checked;
  for (const Record& record : newest) {
    context.add_load_allowances(record);
    comparison.add_failures_of(record);
    if (std::any_of(record.results.begin(), record.results.end(), has_any_figure))
      checked.insert(setup_key(record));
  }
  std::vector<const MachineHistory*> machines;
  for (const MachineHistory& machine : history) {
    if (checked.contains(machine.key())) machines.push_back(&machine);
  }
  comparison = verdicts_on(machines, history, context, std::move(comparison));
  for (const Record& record : newest)
    comparison.make_unrepresentative_verdicts_unsure(record.results);
  comparison.has_new_failure = !comparison.failed.empty();
  explain_vanished_cases(comparison, newest);
  const std::optional<Commit>& commit = newest.at(0).commit;
  if (commit && !commit->dirty && context.accepted.contains(commit->hash)) {
    for (UnjudgedCase& item : comparison.vanished) item.may_have_broken = false;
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
