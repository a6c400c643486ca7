#include "report/history_report.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/clock.hpp"
#include "base/json_writer.hpp"
#include "base/text.hpp"
#include "report/leak_report.hpp"
#include "report/results_table.hpp"
#include "report/sparkline.hpp"
#include "report/summary.hpp"
#include "report/table.hpp"

namespace hiwater {
namespace {

constexpr std::ptrdiff_t plotted_points = 24;

std::string plot_of(const MetricSeries& series) {
  std::vector<std::optional<double>> values;
  const auto shown = std::min(std::ssize(series.points), plotted_points);
  for (auto point = series.points.end() - shown; point != series.points.end(); ++point)
    values.emplace_back(point->metric.value.value());
  const auto [low, high] = std::minmax_element(values.begin(), values.end());
  // The scale spans at least a tenth of the level, or a flat series would look like a storm.
  return sparkline(values, **low, std::max(**high, **low + 0.1 * std::abs(**low)));
}

}  // namespace

std::string table_of(const std::vector<MetricSeries>& series, const Terminal& terminal) {
  std::map<std::string, std::vector<const MetricSeries*>> by_setup;
  for (const MetricSeries& one : series) {
    by_setup[one.setup.empty() ? one.machine : fmt::format("{} ({})", one.machine, one.setup)]
        .push_back(&one);
  }
  std::vector<std::string> sections;
  for (const auto& [setup, members] : by_setup) {
    Table table("llrrl", 2);
    table.add_heading({"case", "metric", "latest", "points", "history"});
    for (const MetricSeries* one : members) {
      table.add(
          {{shortened(title_of({one->name, one->params}), std::max(terminal.columns - 56, 40))},
           {one->latest().name},
           {format_quantity(one->latest().value.value(), one->latest().unit), Ink::bold},
           {std::to_string(one->points.size())},
           {plot_of(*one), Ink::cyan}});
    }
    sections.push_back(terminal.paint(setup, Ink::bold) + "\n" + table.render(terminal));
  }
  return join(sections, "\n");
}

std::string to_json(const std::vector<MetricSeries>& series) {
  json::Writer out;
  out.object([&] {
    out.key("series").objects(series, [&](const MetricSeries& one) {
      out.field("name", one.name);
      out.key("params").object([&] {
        for (const auto& [name, value] : one.params) out.field(name, value);
      });
      out.field("metric", one.latest().name);
      out.field("unit", one.latest().unit);
      out.field("machine", one.machine);
      out.field("setup", one.setup);
      out.key("points").objects(one.points, [&](const SeriesPoint& point) {
        out.field_or_null("commit", point.commit);
        out.field_or_null("time", point.unix_time ? format_utc(*point.unix_time) : "");
        out.field("value", point.metric.value);
      });
    });
  });
  return out.line();
}

std::string origin_of(const Record& record) {
  const Commit commit = record.commit.value_or(Commit{});
  const auto time = record.started_unix_time ? record.started_unix_time : commit.unix_time;
  std::vector<std::string> facts{record.source,
                                 record.machine.name,
                                 describe(record.environment),
                                 commit.hash.substr(0, 12) + (commit.dirty ? " with changes" : ""),
                                 commit.branch,
                                 time ? format_utc(*time) : ""};
  std::erase(facts, "");
  return join(facts, ", ");
}

std::string summary_of(const Record& record, const Terminal& terminal) {
  const std::string heading = terminal.paint(origin_of(record), Ink::faint) + "\n";
  if (record.results.size() != 1 || record.results.front().sampling)
    return heading + table_of(record.results, terminal);
  const Result& only = record.results.front();
  return heading + summary_of(only, terminal) +
         (only.allocations ? summary_of(*only.allocations, terminal) : "");
}

}  // namespace hiwater
