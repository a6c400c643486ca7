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
  const auto run_value = static_cast<float>(repeats.runs().back());
  point.lowest_run = point.runs == 1 ? run_value : std::min(point.lowest_run, run_value);
  point.highest_run = point.runs == 1 ? run_value : std::max(point.highest_run, run_value);
  const Figure figure = repeats.figure();
  point.value = figure.face_value();
  point.bounds = figure.bounds();
  const auto quartile = [&](const char* name, double fraction) {
    if (pooled.size() > 1) return static_cast<float>(stats::quantile(pooled, fraction));
    const auto given = metric.statistics.find(name);
    return given == metric.statistics.end() ? run_value : static_cast<float>(given->second);
  };
  point.lower_quartile = quartile("q1", 0.25);
  point.upper_quartile = quartile("q3", 0.75);
}

}  // namespace

std::vector<HistoryBuilder::NewFigure> HistoryBuilder::figures_of(
    MachineBuilder& machine, const Record& record, const std::vector<const Result*>& cases) {
  std::vector<MetricSeries>& all = machine.history.series;
  std::vector<NewFigure> figures;
  std::unordered_map<std::size_t, std::size_t> figure_by_series;
  for (const Result* result_pointer : cases) {
    const Result& result = *result_pointer;
    if (result.status != Status::ok) continue;
    const std::string devices = devices_of(record, result);
    const std::string key =
        case_key(result) + Params::key_part(devices) + Params::key_part(result.version);
    const double gpu_hertz = gpu_hertz_of(result);
    for (const Metric& metric : result.metrics) {
      if (!metric.figure.is_known()) continue;
      const auto [entry, is_new] = machine.series_by_key.try_emplace(
          key + Params::key_part(metric.name) + metric.unit, all.size());
      // If a record has the same memory metric twice (say, a scope entered twice), keep the larger
      // value, since that much memory must fit.
      const std::size_t slot =
          metric.unit != unit::bytes
              ? figures.size()
              : figure_by_series.try_emplace(entry->second, figures.size()).first->second;
      if (slot == figures.size()) {
        figures.push_back({entry->second, &metric, gpu_hertz});
      } else if (metric.figure.face_value() > figures[slot].metric->figure.face_value()) {
        figures[slot].metric = &metric;
      }
      // A direction stated by a later record overrides an earlier or guessed direction.
      if (!is_new && metric.better && !record.source.has_guessed_directions())
        all[entry->second].subject.preference = {*metric.better};
      if (!is_new) continue;
      std::vector<std::string> setup_parts{
          record.machine.cpu, devices, describe(record.environment), result.version.substr(0, 8)};
      std::erase(setup_parts, "");
      all.push_back({subject_of(record.source, result, metric), join(setup_parts, ", ")});
      machine.last_point_runs.emplace_back();
    }
  }
  return figures;
}

bool HistoryBuilder::joins_last_state(const MachineBuilder& machine, const Record& record,
                                      const std::vector<NewFigure>& figures) {
  const MachineHistory& history = machine.history;
  if (machine.next_record != MachineBuilder::NextRecord::depends_on_commit)
    return machine.next_record == MachineBuilder::NextRecord::joins_state;
  if (!is_same_code(history.states.back().commit, record.commit)) return false;
  if (record.commit && !record.commit->dirty) return true;
  // Code changes are invisible in a dirty tree or without git, so a repeated case starts a state.
  return std::none_of(figures.begin(), figures.end(), [&](const NewFigure& figure) {
    const std::vector<SeriesPoint>& points = history.series[figure.series].points;
    return !points.empty() && points.back().state + 1 == history.states.size();
  });
}

void HistoryBuilder::add(const Record& record) {
  const auto [entry, is_new] = machine_by_key_.try_emplace(setup_key(record), machines_.size());
  if (is_new) machines_.push_back({{record.machine, record.environment}});
  MachineBuilder& machine = machines_[entry->second];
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
  machine.next_record = forces_one_state_ ? MachineBuilder::NextRecord::joins_state
                                          : MachineBuilder::NextRecord::depends_on_commit;
  if (!record.machine.gpu_driver.empty()) states.back().gpu_driver = record.machine.gpu_driver;
  const auto state = static_cast<std::uint32_t>(states.size() - 1);
  for (const NewFigure& figure : figures) {
    std::vector<SeriesPoint>& points = machine.history.series[figure.series].points;
    if (points.empty() || points.back().state != state) points.push_back({state});
    add_run(points.back(), machine.last_point_runs[figure.series], *figure.metric);
    if (figure.gpu_hertz != 0) points.back().gpu_hertz = static_cast<float>(figure.gpu_hertz);
  }
}

void HistoryBuilder::add_as_one_state(const std::vector<Record>& records) {
  for (MachineBuilder& machine : machines_)
    machine.next_record = MachineBuilder::NextRecord::starts_state;
  forces_one_state_ = true;
  for (const Record& record : records) add(record);
}

History HistoryBuilder::finish() && {
  History history;
  for (MachineBuilder& machine : machines_) {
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
