#include "formats/benchmarks/gbench_rows.hpp"

#include <algorithm>

#include "formats/figures.hpp"
#include "formats/format.hpp"
#include "stats/summary.hpp"

namespace hiwater {
namespace {

/// Sets the value to the median of the repetitions, or else the reported median, or else the mean.
void resolve_figure(Metric& metric) {
  if (!metric.samples.empty()) {
    metric.figure = stats::median(metric.samples);
    metric.statistics.clear();
    return;
  }
  metric.figure = Unavailable{.detail = "it is not a finite number"};
  for (const char* fallback : {"mean", "median"}) {
    if (metric.statistics.contains(fallback)) metric.figure = metric.statistics.at(fallback);
  }
}

}  // namespace

Metric& GbenchCases::metric_for(Result& result, std::string_view column) {
  constexpr std::size_t max_linear_search = 32;
  const std::string_view name = column == "real_time"        ? metric::time
                                : column == "time"           ? "time_counter"
                                : column == "max_bytes_used" ? metric::host_growth
                                                             : column;
  std::vector<Metric>& metrics = result.metrics;
  for (std::size_t at = 0; at < std::min(metrics.size(), max_linear_search); ++at) {
    if (metrics[at].name == name) return metrics[at];
  }
  if (metrics.size() >= max_linear_search) {
    const std::size_t at =
        later_metrics_.try_emplace({last_, std::string(name)}, metrics.size()).first->second;
    if (at < metrics.size()) return metrics[at];
  }
  const bool is_in_catalogue =
      name == metric::time || name == metric::cpu_time || name == metric::host_growth;
  return metrics.emplace_back(is_in_catalogue ? new_metric(name, {})
                                              : counter_metric(std::string(name)));
}

void GbenchCases::move_suffix_to_aggregate(GbenchRow& row,
                                           std::span<const GbenchRow> following) const {
  const std::size_t underscore = row.name.rfind('_');
  if (underscore == std::string_view::npos) return;
  const std::string_view base = row.name.substr(0, underscore);
  const std::string_view suffix = row.name.substr(underscore + 1);
  // A real benchmark may be named "filter_mean", so the neighbouring rows must confirm an
  // aggregate. All aggregates of one case have the same iteration count.
  const auto is_followed_by = [&](std::size_t offset, std::string_view expected_suffix) {
    return offset < following.size() && following[offset].name.starts_with(base) &&
           following[offset].name.substr(underscore) == expected_suffix &&
           following[offset].iterations == row.iterations;
  };
  const bool continues_last_case = !results_.empty() && base == last_name();
  const bool was_repeated = continues_last_case && !results_[last_].metrics.empty() &&
                            results_[last_].metrics.front().samples.size() > 1;
  const bool is_first_aggregate =
      suffix == "mean" && (was_repeated || is_followed_by(0, "_stddev") ||
                           (is_followed_by(0, "_median") && is_followed_by(1, "_stddev")));
  const bool is_later_aggregate =
      continues_last_case && last_was_aggregate_ && row.iterations == last_iterations_;
  const bool is_complexity_fit = (suffix == "BigO" || suffix == "RMS") && !(row.iterations > 0.0);
  if (!is_first_aggregate && !is_later_aggregate && !is_complexity_fit) return;
  row.name = base;
  row.aggregate = suffix;
}

Result& GbenchCases::case_of(const GbenchRow& row) {
  const bool starts_new_case = !row.instance && last_was_aggregate_ && row.aggregate.empty();
  last_was_aggregate_ = !row.aggregate.empty();
  last_iterations_ = row.iterations;
  if (!results_.empty() && row.name == last_name() && row.instance == last_instance_ &&
      !starts_new_case)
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
    add_result(
        results_,
        {.name = std::string(row.name), .status = row.status, .message = std::string(row.message)});
  return results_[last_];
}

void GbenchCases::add(const GbenchRow& row) {
  // A complexity fit describes a whole family of cases, so it is not a result.
  if (row.aggregate == "BigO" || row.aggregate == "RMS") return;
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
    std::for_each(result.metrics.begin(), result.metrics.end(), resolve_figure);
  return std::move(results_);
}

}  // namespace hiwater
