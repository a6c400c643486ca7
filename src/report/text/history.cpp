#include "report/text/history.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/system/clock.hpp"
#include "base/text/text.hpp"
#include "report/text/leaks.hpp"
#include "report/text/results_table.hpp"
#include "report/text/sparkline.hpp"
#include "report/text/summary.hpp"
#include "term/table.hpp"

namespace hiwater {
namespace {

constexpr std::ptrdiff_t plotted_points = 24;

std::string plot_of(const MetricSeries& series) {
  std::vector<std::optional<double>> values;
  const auto shown = std::min(std::ssize(series.points), plotted_points);
  for (auto point = series.points.end() - shown; point != series.points.end(); ++point)
    values.emplace_back(point->value);
  const auto [low, high] = std::minmax_element(values.begin(), values.end());
  // The scale spans at least 10% of the value, or the noise of a flat series would fill the plot.
  return sparkline(values, **low, std::max(**high, **low + 0.1 * std::abs(**low)));
}

}  // namespace

std::string place_of(const MachineHistory& machine, const MetricSeries& series) {
  const std::string& name = machine.machine.name;
  return series.setup.empty() ? name : fmt::format("{} ({})", name, series.setup);
}

std::string table_of(const History& history, const Terminal& terminal) {
  std::map<std::string, std::vector<const MetricSeries*>> by_setup;
  for (const MachineHistory& machine : history) {
    for (const MetricSeries& one : machine.series) by_setup[place_of(machine, one)].push_back(&one);
  }
  std::vector<std::string> sections;
  for (const auto& [setup, members] : by_setup) {
    Table table("llrrl", 2);
    table.add_heading({"case", "metric", "latest", "points", "history"});
    for (const MetricSeries* one : members) {
      table.add({{shortened(one->subject.title(), std::max(terminal.columns - 56, 40))},
                 {one->subject.metric},
                 {format_quantity(one->points.back().value, one->subject.unit), Ink::bold},
                 {std::to_string(one->points.size())},
                 {plot_of(*one), Ink::cyan}});
    }
    sections.push_back(terminal.paint(setup, Ink::bold) + "\n" + table.render(terminal));
  }
  return join(sections, "\n");
}

std::string table_of(const std::vector<RunListing>& runs, const Terminal& terminal) {
  constexpr std::size_t shown_id_digits = 12;
  Table table("lll");
  table.add_heading({"id", "results", "from"});
  for (const RunListing& run : runs) {
    table.add({{run.id.substr(0, shown_id_digits), Ink::bold},
               {run.result_count == 1 ? shortened(run.first_title, 32)
                                      : counted(run.result_count, "result")},
               {origin_of(run.heading)}});
  }
  return table.render(terminal);
}

std::string origin_of(const Record& record) {
  const Commit commit = record.commit.value_or(Commit{});
  const auto time = record.started_unix_time ? record.started_unix_time : commit.unix_time;
  std::vector<std::string> facts{record.source.name,
                                 record.machine.name,
                                 describe(record.environment),
                                 commit.hash.substr(0, 12) + (commit.dirty ? " with changes" : ""),
                                 commit.branch,
                                 time ? format_utc(*time) : ""};
  std::erase(facts, "");
  return join(facts, ", ");
}

std::string summary_of(const Record& record, const Terminal& terminal, ReasonsGiven& given) {
  const std::string heading = terminal.paint(origin_of(record), Ink::faint) + "\n";
  if (record.results.size() != 1 || record.results.front().sampling)
    return heading + table_of(record.results, terminal);
  const Result& only = record.results.front();
  return heading + summary_of(only, terminal, &given) +
         (only.allocations ? summary_of(*only.allocations, terminal) : "");
}

}  // namespace hiwater
