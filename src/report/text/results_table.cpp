#include "report/text/results_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text/text.hpp"
#include "report/cells.hpp"
#include "report/verdicts.hpp"
#include "term/table.hpp"

namespace hiwater {
namespace {

std::vector<MetricTraits> columns_for(const std::vector<Result>& results) {
  std::vector<MetricTraits> columns;
  for (const MetricTraits& traits : metric_catalogue()) {
    const auto has_metric = [&](const Result& result) {
      return result.figure(traits.name).is_known();
    };
    if (!traits.column.empty() && std::any_of(results.begin(), results.end(), has_metric))
      columns.push_back(traits);
  }
  return columns;
}

/// The metrics that have no column of their own, as one cell.
std::string other_figures(const Result& result) {
  std::vector<std::string> figures;
  for (const Metric& metric : result.metrics) {
    const MetricTraits* traits = find_traits(metric.name);
    if (!metric.figure.is_known() || (traits && !traits->column.empty())) continue;
    figures.push_back((traits && traits->is_named_by_unit ? "" : metric.name + " ") +
                      figure_or_dash(metric.figure, metric.unit));
  }
  return join(figures, ", ");
}

bool is_labelled_as_drift(const Result& result) {
  return result.sampling && result.sampling->is_limited_by_drift &&
         result.sampling->stopped != stopped::time_limit;
}

Cell precision_cell(const Result& result) {
  if (!result.sampling) return {};
  const Sampling& sampling = *result.sampling;
  const std::string precision =
      sampling.precision ? fmt::format("±{:.1f}% ", 100 * *sampling.precision) : "";
  return {precision + (is_labelled_as_drift(result) ? "drift" : sampling.stopped),
          sampling.stopped == stopped::time_limit ? Ink::yellow : Ink::faint};
}

bool is_baseline_among(const Result& result, const std::vector<Result>& results) {
  return std::any_of(results.begin(), results.end(), [&](const Result& other) {
    if (!other.baseline || other.name != result.name) return false;
    const std::string* value = result.params.find(other.baseline->axis);
    return value && *value == other.baseline->value;
  });
}

/// The cells for the change, its confidence interval and the verdict.
std::array<Cell, 3> baseline_cells(const Result& result, const std::vector<Result>& results) {
  if (!result.baseline)
    return {{{}, {}, {is_baseline_among(result, results) ? "baseline" : "", Ink::faint}}};
  const BaselineVerdict& verdict = *result.baseline;
  return {{{verdict.ratio ? format_ratio(*verdict.ratio) : no_figure, Ink::bold},
           {format_interval(verdict.low, verdict.high), Ink::faint},
           {verdict.outcome, ink_of(outcome_named(verdict.outcome))}}};
}

std::vector<std::string> warnings_on(const Result& result) {
  std::vector<std::string> texts;
  texts.reserve(result.warnings.size());
  for (const Warning& warning : result.warnings) texts.push_back(warning.text);
  if (result.baseline && !result.baseline->reason.empty())
    texts.push_back("unsure: " + result.baseline->reason);
  return texts;
}

/// A warning that several results share is printed once.
std::string warnings_of(const std::vector<Result>& results, const Terminal& terminal) {
  std::vector<std::pair<std::string, std::vector<const Result*>>> by_text;
  for (const Result& result : results) {
    for (const std::string& warning : warnings_on(result)) {
      auto same = std::find_if(by_text.begin(), by_text.end(),
                               [&](auto& known) { return known.first == warning; });
      if (same == by_text.end()) same = by_text.insert(same, {warning, {}});
      same->second.push_back(&result);
    }
  }
  std::string text;
  for (const auto& [warning, affected] : by_text) {
    const std::string others =
        affected.size() > 1 ? fmt::format(" and {} more", affected.size() - 1) : "";
    text += terminal.warning_line(
        fmt::format("{}{}: {}", title_of(*affected.front()), others, warning));
  }
  return text;
}

}  // namespace

std::string table_of(const std::vector<Result>& results, const Terminal& terminal) {
  const std::vector<MetricTraits> columns = columns_for(results);
  const bool has_verdicts =
      std::any_of(results.begin(), results.end(), [](auto& result) { return result.baseline; });
  Table table("l" + std::string(columns.size(), 'r') + (has_verdicts ? "lrrll" : "ll"));
  std::vector<std::string> titles{"case"};
  for (const MetricTraits& traits : columns) titles.emplace_back(traits.column);
  if (has_verdicts ||
      std::any_of(results.begin(), results.end(), [](auto& result) { return result.sampling; }))
    titles.emplace_back("median");
  if (has_verdicts) titles.insert(titles.end(), {"change", "interval", "verdict"});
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
    for (const MetricTraits& traits : columns) {
      const Metric* metric = find_metric(result.metrics, traits.name);
      cells.push_back({metric ? figure_with_bound_sign(*metric) : "",
                       cells.size() == 1 ? Ink::bold : Ink::plain});
    }
    cells.push_back(precision_cell(result));
    if (has_verdicts) {
      for (Cell& cell : baseline_cells(result, results)) cells.push_back(std::move(cell));
    }
    cells.push_back({other_figures(result)});
    table.add(std::move(cells));
  }
  return table.render(terminal) + warnings_of(results, terminal);
}

}  // namespace hiwater
