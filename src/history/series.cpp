#include "history/series.hpp"

#include <algorithm>
#include <list>

#include "base/text/text.hpp"
#include "history/order.hpp"
#include "stats/summary.hpp"

namespace hiwater {
namespace {

void add_run(SeriesPoint& point, Repeats& repeats, const Metric& metric) {
  if (point.runs++ == 0) repeats.clear();
  repeats.add(metric);
  const std::vector<double>& pooled = repeats.samples();
  const auto brief = static_cast<float>(repeats.runs().back());
  point.lowest_run = point.runs == 1 ? brief : std::min(point.lowest_run, brief);
  point.highest_run = point.runs == 1 ? brief : std::max(point.highest_run, brief);
  const Figure figure = repeats.figure();
  point.value = figure.face_value();
  point.bounds = figure.bounds();
  const auto quartile = [&](const char* name, double share) {
    if (pooled.size() > 1) return static_cast<float>(stats::quantile(pooled, share));
    const auto given = metric.statistics.find(name);
    return given == metric.statistics.end() ? brief : static_cast<float>(given->second);
  };
  point.lower_quartile = quartile("q1", 0.25);
  point.upper_quartile = quartile("q3", 0.75);
}

}  // namespace

std::vector<HistoryBuilder::NewFigure> HistoryBuilder::figures_of(
    Growing& machine, const Record& record, const std::vector<const Result*>& cases) {
  std::vector<MetricSeries>& all = machine.history.series;
  std::vector<NewFigure> figures;
  std::unordered_map<std::size_t, std::size_t> place_of_series;
  for (const Result* one : cases) {
    const Result& result = *one;
    if (result.status != Status::ok) continue;
    const std::string devices = devices_of(record, result);
    const std::string key =
        case_key(result) + Params::key_part(devices) + Params::key_part(result.version);
    const double gpu_hertz = gpu_hertz_of(result);
    for (const Metric& metric : result.metrics) {
      if (!metric.figure.is_known()) continue;
      const auto [entry, is_new] = machine.series_by_key.try_emplace(
          key + Params::key_part(metric.name) + metric.unit, all.size());
      // Of twins in one record, such as one scope entered twice, the larger is what must fit.
      const std::size_t twin =
          metric.unit != unit::bytes
              ? figures.size()
              : place_of_series.try_emplace(entry->second, figures.size()).first->second;
      if (twin == figures.size()) {
        figures.push_back({entry->second, &metric, gpu_hertz});
      } else if (metric.figure.face_value() > figures[twin].metric->figure.face_value()) {
        figures[twin].metric = &metric;
      }
      // A direction that a later record states replaces an earlier one, and a guess.
      if (!is_new && metric.better && !record.source.has_guessed_directions())
        all[entry->second].subject.preference = {*metric.better};
      if (!is_new) continue;
      std::vector<std::string> marks{record.machine.cpu, devices, describe(record.environment),
                                     result.version.substr(0, 8)};
      std::erase(marks, "");
      all.push_back({subject_of(record.source, result, metric), join(marks, ", ")});
      machine.last_runs.emplace_back();
    }
  }
  return figures;
}

bool HistoryBuilder::joins_last_state(const Growing& machine, const Record& record,
                                      const std::vector<NewFigure>& figures) {
  const MachineHistory& history = machine.history;
  if (machine.next_record != Growing::Next::decides)
    return machine.next_record == Growing::Next::joins;
  if (!is_same_code(history.states.back().commit, record.commit)) return false;
  if (record.commit && !record.commit->dirty) return true;
  // Nothing says whether the code has changed, so a case that comes again starts a new round.
  return std::none_of(figures.begin(), figures.end(), [&](const NewFigure& figure) {
    const std::vector<SeriesPoint>& points = history.series[figure.series].points;
    return !points.empty() && points.back().state + 1 == history.states.size();
  });
}

void HistoryBuilder::add(const Record& record) {
  const auto [entry, is_new] = machine_by_key_.try_emplace(setup_key(record), machines_.size());
  if (is_new) machines_.push_back({{record.machine, record.environment}});
  Growing& machine = machines_[entry->second];
  std::list<Result> phases;
  std::vector<const Result*> cases;
  for (const Result& result : record.results) {
    cases.push_back(&result);
    for (Result& phase : cases_of_phases(result))
      cases.push_back(&phases.emplace_back(std::move(phase)));
  }
  const std::vector<NewFigure> figures = figures_of(machine, record, cases);
  if (figures.empty()) return;

  std::vector<CodeState>& states = machine.history.states;
  if (!joins_last_state(machine, record, figures))
    states.push_back({record.commit, time_of(record)});
  machine.next_record = makes_one_state_ ? Growing::Next::joins : Growing::Next::decides;
  if (!record.machine.gpu_driver.empty()) states.back().gpu_driver = record.machine.gpu_driver;
  const auto state = static_cast<std::uint32_t>(states.size() - 1);
  for (const NewFigure& figure : figures) {
    std::vector<SeriesPoint>& points = machine.history.series[figure.series].points;
    if (points.empty() || points.back().state != state) points.push_back({state});
    add_run(points.back(), machine.last_runs[figure.series], *figure.metric);
    if (figure.gpu_hertz != 0) points.back().gpu_hertz = static_cast<float>(figure.gpu_hertz);
  }
}

void HistoryBuilder::add_as_one_state(const std::vector<Record>& records) {
  for (Growing& machine : machines_) machine.next_record = Growing::Next::starts_a_state;
  makes_one_state_ = true;
  for (const Record& record : records) add(record);
}

History HistoryBuilder::finish() && {
  History history;
  for (Growing& machine : machines_) {
    if (!machine.history.series.empty()) history.push_back(std::move(machine.history));
  }
  return history;
}

History history_of(Index& index, const std::vector<StoredRun>& runs, const Index::Wanted& wanted) {
  HistoryBuilder builder;
  index.read_figures(
      runs, [&](const Record& record) { builder.add(record); }, wanted);
  return std::move(builder).finish();
}

}  // namespace hiwater
