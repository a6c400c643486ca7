#include "report/text/results_table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "report/cells.hpp"
#include "term/table.hpp"

namespace hiwater {
namespace {

struct Column {
  const char* metric;
  const char* title;
};

constexpr std::array common_columns{
    Column{metric::time, "time"},           Column{metric::gpu_time, "gpu time"},
    Column{metric::launch_time, "launch"},  Column{metric::cpu_time, "cpu time"},
    Column{metric::host_peak, "host peak"}, Column{metric::host_growth, "host mem"},
    Column{metric::gpu_peak, "gpu peak"},   Column{metric::gpu_growth, "gpu mem"}};

std::vector<Column> columns_for(const std::vector<Result>& results) {
  std::vector<Column> columns;
  for (const Column& column : common_columns) {
    const auto has_it = [&](const Result& result) {
      const Metric* metric = find_metric(result.metrics, column.metric);
      return metric && metric->value;
    };
    if (std::any_of(results.begin(), results.end(), has_it)) columns.push_back(column);
  }
  return columns;
}

std::string other_figures(const Result& result) {
  std::vector<std::string> figures;
  for (const Metric& metric : result.metrics) {
    const auto is_it = [&](const Column& column) { return metric.name == column.metric; };
    if (!metric.value || std::any_of(common_columns.begin(), common_columns.end(), is_it)) continue;
    const bool unit_says_it = metric.name == metric::items_per_second ||
                              metric.name == metric::bytes_per_second ||
                              metric.name == metric::gpu_clock;
    figures.push_back((unit_says_it ? "" : metric.name + " ") +
                      figure_or_dash(metric.value, metric.unit));
  }
  return join(figures, ", ");
}

Cell sampling_of(const Result& result) {
  if (!result.sampling) return {};
  const Sampling& how = *result.sampling;
  const std::string precision = how.precision ? fmt::format("±{:.1f}% ", 100 * *how.precision) : "";
  return {precision + how.stopped, how.stopped == "time limit" ? Ink::yellow : Ink::faint};
}

/// A warning that several results have is given once.
std::string warnings_of(const std::vector<Result>& results, const Terminal& terminal) {
  std::vector<std::pair<std::string, std::vector<const Result*>>> by_text;
  for (const Result& result : results) {
    for (const std::string& warning : result.warnings) {
      auto same = std::find_if(by_text.begin(), by_text.end(),
                               [&](auto& known) { return known.first == warning; });
      if (same == by_text.end()) same = by_text.insert(same, {warning, {}});
      same->second.push_back(&result);
    }
  }
  std::string text;
  for (const auto& [warning, concerned] : by_text) {
    const std::string others =
        concerned.size() > 1 ? fmt::format(" and {} more", concerned.size() - 1) : "";
    text += terminal.warning_line(
        fmt::format("{}{}: {}", title_of(*concerned.front()), others, warning));
  }
  return text;
}

}  // namespace

std::string table_of(const std::vector<Result>& results, const Terminal& terminal) {
  const std::vector<Column> columns = columns_for(results);
  Table table("l" + std::string(columns.size(), 'r') + "ll");
  std::vector<std::string> titles{"case"};
  for (const Column& column : columns) titles.emplace_back(column.title);
  if (std::any_of(results.begin(), results.end(), [](auto& result) { return result.sampling; }))
    titles.emplace_back("median");
  table.add_heading(titles);

  for (const Result& result : results) {
    std::vector<Cell> cells{{shortened(title_of(result), std::max(terminal.columns * 2 / 3, 20))}};
    if (result.status != Status::ok) {
      const bool failed = result.status == Status::failed;
      cells.push_back(
          {(failed ? "FAILED" : "skipped") + (result.message.empty() ? "" : ": " + result.message),
           failed ? Ink::red : Ink::faint});
      table.add_spanning(std::move(cells));
      continue;
    }
    for (const Column& column : columns) {
      const Metric* metric = find_metric(result.metrics, column.metric);
      cells.push_back({metric ? figure_or_dash(metric->value, metric->unit) : "",
                       cells.size() == 1 ? Ink::bold : Ink::plain});
    }
    cells.push_back(sampling_of(result));
    cells.push_back({other_figures(result)});
    table.add(std::move(cells));
  }
  return table.render(terminal) + warnings_of(results, terminal);
}

}  // namespace hiwater
