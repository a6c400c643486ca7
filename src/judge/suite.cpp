#include "judge/suite.hpp"

#include <algorithm>
#include <map>

namespace hiwater {
namespace {

using stats::Level;
using stats::Row;

SuiteMember member_for(const MetricSeries& series, std::size_t states) {
  std::vector<double> values;
  values.reserve(series.points.size());
  for (const SeriesPoint& point : series.points) values.push_back(point.value);
  SuiteMember member{&series, LogScale(values), Row(states, stats::absent)};
  for (const SeriesPoint& point : series.points)
    member.measured[point.state] = member.scale.to(point.value);
  member.against_suite = member.against_neighbours = member.measured;
  return member;
}

void take_out_step(Row& row, const Level& before, const Level& after) {
  for (std::size_t at = after.begin; at < row.size(); ++at) row[at] -= after.value - before.value;
}

bool most_moved(const std::vector<Row>& rows, const Level& before, const Level& after,
                double threshold) {
  std::size_t present = 0;
  double moved = 0;
  for (const Row& row : rows) {
    const std::vector<double> was = points_within(row, before.begin, before.end);
    const std::vector<double> is = points_within(row, after.begin, after.end);
    if (was.empty() || is.empty()) continue;
    ++present;
    const double step = stats::median(is) - stats::median(was);
    const double common = after.value - before.value;
    if (step / common > 0.25 && std::abs(step) > std::log1p(threshold) / 2) ++moved;
  }
  return present >= least_suite && moved >= most_of_a_suite * static_cast<double>(present);
}

/// A step of only some members can drag the median along. It is theirs, and so no noise to remove.
void find_common_steps(Suite& suite, const std::vector<Row>& rows, double threshold) {
  const std::vector<Level> levels = levels_of(suite.course, threshold).levels;
  suite.steps.clear();
  for (std::size_t i = 1; i < levels.size(); ++i) {
    if (most_moved(rows, levels[i - 1], levels[i], threshold)) {
      suite.steps.push_back(levels[i].begin);
    } else {
      take_out_step(suite.course, levels[i - 1], levels[i]);
    }
  }
}

/// A neighbour that had a step of its own would hand it on, upside down.
Row without_own_steps(const SuiteMember& member, const Suite& suite, double threshold,
                      double least_deviations) {
  Row row = member.measured;
  const auto [levels, deviation] = levels_of(member.against_suite, threshold, suite.steps);
  for (std::size_t i = 1; i < levels.size(); ++i) {
    const bool is_plain =
        std::abs(levels[i].value - levels[i - 1].value) > least_deviations * deviation;
    if (is_plain && !suite.step_between(levels[i - 1], levels[i]))
      take_out_step(row, levels[i - 1], levels[i]);
  }
  return row;
}

void take_out_shared_noise(Suite& suite, double threshold) {
  std::vector<SuiteMember*> members;
  std::vector<Row> rows;
  for (SuiteMember& member : suite.members) {
    if (member.series->points.size() < 2 * stats::least_level_points) continue;
    members.push_back(&member);
    rows.push_back(member.measured);
  }
  if (rows.size() < least_suite) return;
  const std::vector<Row> measured = rows;
  // Members' own steps pull at the median by up to 1.6 deviations. So the plainest go first, and
  // the rest are then found against a truer one.
  for (const double least_deviations : {2.5, 1.5, 0.8}) {
    Row course = stats::common_course(rows);
    if (stats::present_in(course).empty()) return;
    suite.course = std::move(course);
    find_common_steps(suite, measured, threshold);
    for (std::size_t i = 0; i < members.size(); ++i) {
      members[i]->against_suite = stats::without(measured[i], suite.course);
      rows[i] = without_own_steps(*members[i], suite, threshold, least_deviations);
    }
  }
  const std::vector<Row> predictions = stats::predictions_by_neighbours(rows);
  for (std::size_t i = 0; i < members.size(); ++i) {
    members[i]->against_neighbours = predictions[i].empty()
                                         ? members[i]->against_suite
                                         : stats::without(members[i]->measured, predictions[i]);
  }
}

}  // namespace

bool Suite::step_between(const Level& before, const Level& after) const {
  const auto step = std::lower_bound(steps.begin(), steps.end(), before.end);
  return step != steps.end() && *step <= after.begin;
}

std::vector<Suite> suites_of(const MachineHistory& machine, double threshold) {
  std::map<std::tuple<std::string, std::string, bool>, Suite> by_metric;
  for (const MetricSeries& series : machine.series) {
    const Subject& subject = series.subject;
    if (!is_judged(subject)) continue;
    by_metric[{subject.metric, subject.unit, subject.higher_is_better}].members.push_back(
        member_for(series, machine.states.size()));
  }
  std::vector<Suite> suites;
  for (auto& [metric, suite] : by_metric) {
    take_out_shared_noise(suite, threshold);
    suites.push_back(std::move(suite));
  }
  return suites;
}

stats::Levels levels_of(const Row& row, double threshold,
                        const std::vector<std::size_t>& given_breaks) {
  std::vector<std::size_t> states;
  for (std::size_t at = 0; at < row.size(); ++at) {
    if (stats::is_present(row[at])) states.push_back(at);
  }
  stats::LevelRules rules{std::log1p(threshold)};
  for (const std::size_t state : given_breaks)
    rules.given_breaks.push_back(std::lower_bound(states.begin(), states.end(), state) -
                                 states.begin());
  stats::Levels found = stats::find_levels(stats::present_in(row), rules);
  for (Level& level : found.levels)
    level = {states[level.begin], states[level.end - 1] + 1, level.value};
  return found;
}

std::vector<double> points_within(const Row& row, std::size_t begin, std::size_t end) {
  return stats::present_in({row.data() + begin, row.data() + end});
}

}  // namespace hiwater
