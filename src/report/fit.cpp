#include "report/fit.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "record/json/record_json.hpp"
#include "report/cells.hpp"

namespace hiwater {
namespace {

std::vector<std::string> metrics_shown(const FitAnswer& answer) {
  std::vector<std::string> names;
  for (const MetricTraits& traits : metric_catalogue()) {
    const bool is_limited = std::ranges::count(answer.limits, traits.name, &Limit::metric) > 0;
    const bool is_known = std::ranges::any_of(answer.trials, [&](const FitTrial& trial) {
      return trial.result.figure(traits.name).is_known();
    });
    if (is_limited || (traits.is_paired && is_known)) names.emplace_back(traits.name);
  }
  return names;
}

/// A trial's metrics. If it did not finish, its costs are marked as lower bounds.
std::vector<Metric> metrics_with_bounds(const Result& result) {
  std::vector<Metric> metrics = result.metrics;
  for (Metric& metric : metrics) {
    if (result.status != Status::ok && metric.traits().better == Direction::lower)
      metric.figure.mark_lower_bound("the command did not finish its work");
  }
  return metrics;
}

std::string growth_in_words(const ScalingLaw& growth, const std::string& name) {
  const auto& [offset, factor, exponent] = growth.law;
  const auto amount = [&](double value) { return format_quantity(value, growth.metric->unit); };
  if (factor == 0)
    return fmt::format("{} ≈ {}, whatever {} is", growth.metric->label, amount(offset), name);
  const std::string term = fmt::format("{} × {}{}", amount(factor), name,
                                       exponent == 1 ? "" : fmt::format("^{}", exponent));
  return offset < 0 ? fmt::format("{} ≈ {} - {}", growth.metric->label, term, amount(-offset))
                    : fmt::format("{} ≈ {} + {}", growth.metric->label, amount(offset), term);
}

Cell fit_headline(const FitAnswer& answer) {
  const std::string& name = answer.name;
  if (!answer.largest) {
    return answer.is_complete ? Cell{fmt::format("No {} fits", name), Ink::red}
                              : Cell{"Could not tell", Ink::yellow};
  }
  if (!answer.is_complete)
    return {fmt::format("{}={} fits, but the search did not finish", name, *answer.largest),
            Ink::yellow};
  if (!answer.smallest_too_large)
    return {fmt::format("{}={} fits, and the range ends there", name, *answer.largest), Ink::bold};
  return {fmt::format("{0}={1} fits, and {0}={2} does not", name, *answer.largest,
                      *answer.smallest_too_large),
          Ink::bold};
}

}  // namespace

VerdictSummary summarize(const FitAnswer& answer) {
  const std::vector<std::string> names = metrics_shown(answer);
  VerdictSummary summary{fit_headline(answer),
                         counted(answer.trials.size(), "trial"),
                         std::string(names.size() + 1, 'r') + "l",
                         {answer.name}};
  for (const Limit& limit : answer.limits) {
    summary.subtitle +=
        fmt::format(", {} up to {}", limit.metric,
                    format_quantity(limit.max_value, find_traits(limit.metric)->unit));
  }
  for (const std::string& name : names) summary.columns.push_back(metric_label(name));
  summary.columns.emplace_back();
  std::vector<FitTrial> trials = answer.trials;
  std::ranges::sort(trials, {}, &FitTrial::value);
  for (const FitTrial& trial : trials) {
    std::vector<Cell>& row = summary.rows.emplace_back(1, Cell{std::to_string(trial.value)});
    const std::vector<Metric> metrics = metrics_with_bounds(trial.result);
    for (const std::string& name : names) {
      const Metric* metric = find_metric(metrics, name);
      row.push_back({metric ? figure_with_bound_sign(*metric) : no_figure});
    }
    row.push_back(!trial.fits   ? Cell{"unknown", Ink::yellow}
                  : *trial.fits ? Cell{"fits", Ink::green}
                                : Cell{trial.reason, Ink::red});
    if (!trial.fits)
      summary.alerts.push_back(
          fmt::format("With {}={}: {}", answer.name, trial.value, trial.reason));
  }
  for (const ScalingLaw& growth : answer.growth())
    summary.remarks.push_back({growth_in_words(growth, answer.name)});
  if (const auto value = answer.largest_with_headroom(); value && value != answer.largest)
    summary.remarks.push_back(
        {fmt::format("Up to about {}={}, a tenth is left to spare", answer.name, *value)});
  if (const auto bytes = answer.bytes_to_ask()) {
    summary.remarks.push_back(
        {fmt::format("For {1}={2}, ask Slurm for --mem={0}M, or Kubernetes for memory: {0}Mi",
                     *bytes / mib, answer.name, answer.largest.value())});
  }
  return summary;
}

std::string to_json(const FitAnswer& answer) {
  json::Writer out;
  out.object([&] {
    out.field("name", answer.name);
    out.field("largest", answer.largest);
    out.field("smallest_too_large", answer.smallest_too_large);
    out.field("with_room", answer.largest_with_headroom());
    out.field("complete", answer.is_complete);
    out.key("trials").objects(answer.trials, [&](const FitTrial& trial) {
      out.field("value", trial.value);
      out.field("fits", trial.fits);
      out.field_unless_empty("reason", trial.reason);
      write_metrics(out, metrics_with_bounds(trial.result));
    });
    out.key("growth").objects(answer.growth(), [&](const ScalingLaw& growth) {
      out.field("metric", growth.metric->name);
      out.field("offset", growth.law.offset);
      out.field("factor", growth.law.factor);
      out.field("exponent", growth.law.exponent);
    });
    out.field("bytes_to_ask", answer.bytes_to_ask());
  });
  return out.line();
}

}  // namespace hiwater
