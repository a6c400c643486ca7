#include "formats/benchmarks/gbench_rows.hpp"

#include <algorithm>

#include "formats/figures.hpp"
#include "stats/summary.hpp"

namespace hiwater {
namespace {

Metric& metric_for(Result& result, std::string_view column) {
  const std::string_view name = column == "real_time"        ? metric::time
                                : column == "time"           ? "time_counter"
                                : column == "max_bytes_used" ? metric::host_growth
                                                             : column;
  for (Metric& metric : result.metrics) {
    if (metric.name == name) return metric;
  }
  Metric& added = result.metrics.emplace_back(counter_metric(std::string(name)));
  if (name == metric::time || name == metric::cpu_time) added.unit = unit::seconds;
  if (name == metric::host_growth) added.unit = unit::bytes;
  return added;
}

void settle(Metric& metric) {
  if (!metric.samples.empty()) {
    metric.figure = stats::median(metric.samples);
    metric.statistics.clear();
    return;
  }
  metric.figure = Unavailable{.detail = "it is not a finite number"};
  for (const char* stand_in : {"mean", "median"}) {
    if (metric.statistics.contains(stand_in)) metric.figure = metric.statistics.at(stand_in);
  }
}

}  // namespace

void find_aggregate_by_suffix(GbenchRow& row, std::string_view previous_case,
                              std::string_view next_row) {
  const std::size_t mark = row.name.rfind('_');
  if (mark == std::string_view::npos) return;
  const std::string_view base = row.name.substr(0, mark);
  const std::string_view suffix = row.name.substr(mark + 1);
  // A benchmark may well be named "BM_mean", so the rows around it must agree.
  const bool follows = base == previous_case && (suffix == "mean" || suffix == "median" ||
                                                 suffix == "stddev" || suffix == "cv");
  const bool leads = suffix == "mean" && next_row.starts_with(base) &&
                     (next_row.substr(mark) == "_median" || next_row.substr(mark) == "_stddev");
  if (!follows && !leads && suffix != "BigO" && suffix != "RMS") return;
  row.name = base;
  row.aggregate = suffix;
}

Result& GbenchCases::case_of(const GbenchRow& row) {
  const bool starts_again = !row.instance && last_was_aggregate_ && row.aggregate.empty();
  last_was_aggregate_ = !row.aggregate.empty();
  if (!results_.empty() && row.name == last_name() && row.instance == last_instance_ &&
      !starts_again)
    return results_[last_];
  last_ = results_.size();
  last_instance_ = row.instance;
  if (row.instance) {
    last_ =
        by_instance_
            .try_emplace({row.instance->first, row.instance->second, std::string(row.name)}, last_)
            .first->second;
  }
  if (last_ == results_.size())
    results_.push_back(
        {.name = std::string(row.name), .status = row.status, .message = std::string(row.message)});
  return results_[last_];
}

void GbenchCases::add(const GbenchRow& row) {
  if (row.aggregate == "BigO" || row.aggregate == "RMS") return;  // A fit over a family is no case.
  Result& result = case_of(row);
  if (row.status != Status::ok) {
    result.message = row.message;
    return;
  }
  result.status = Status::ok;
  if (row.aggregate == "cv") return;
  for (const auto& [column, value] : row.figures) {
    Metric& metric = metric_for(result, column);
    if (value && row.aggregate.empty()) metric.samples.push_back(*value);
    if (value && !row.aggregate.empty()) metric.statistics[std::string(row.aggregate)] = *value;
  }
}

std::vector<Result> GbenchCases::finish() && {
  for (Result& result : results_)
    std::for_each(result.metrics.begin(), result.metrics.end(), settle);
  return std::move(results_);
}

}  // namespace hiwater
