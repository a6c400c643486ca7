#include "judge/limit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>

#include "base/text/text.hpp"
#include "record/profiles/row_kind.hpp"

namespace hiwater {
namespace {

/// The part of a metric that its profile attributes to the profiler itself.
double profiler_overhead_of(const Result& result, std::string_view name) {
  const bool is_time = name == metric::cpu_time;
  const Profile* found = result.why.find(is_time ? profile::cpu : profile::host);
  if (!found || (!is_time && name != metric::host_peak)) return 0;
  double overhead = 0;
  for (const Profile::Row& row : found->rows())
    overhead += is_kind(row.kind, RowKind::profiler) ? row.value : 0;
  return overhead;
}

/// The figure to compare with a limit: pooled over the runs, less the profiler's overhead.
Figure deciding_figure(const Result& result, std::string_view name) {
  Figure figure = result.figure(name);
  const Metric* metric = find_metric(result.metrics, name);
  if (figure.is_known() && metric->traits().pooling == Pooling::worst && !metric->samples.empty())
    figure = figure.with_value(*std::max_element(metric->samples.begin(), metric->samples.end()));
  if (figure.is_known())
    figure = figure.with_value(figure.face_value() - profiler_overhead_of(result, name));
  if (result.status != Status::ok) figure.mark_lower_bound("the command did not finish its work");
  return figure;
}

/// Growth shows in any long enough part of a run, so a server need not finish its work.
Figure growth_figure(const Result& result, std::string_view name) {
  return was_ended_like_a_server(result) ? result.figure(name) : deciding_figure(result, name);
}

/// Whether the true value is over `max_value`. Unavailable if the figure's bounds cannot tell.
Reading<bool> exceeds(const Figure& figure, double max_value) {
  const bool appears_over = figure.is_known() && figure.face_value() > max_value;
  return (appears_over ? figure.at_least() : figure.at_most()).map([&](double) {
    return appears_over;
  });
}

/// The explanation is `if_none`, or else the amount followed by `what`: "2 MiB leaked".
LimitVerdict judge_tolerance(const Figure& bytes, double tolerance, const std::string& what,
                             const char* if_none) {
  const Reading<bool> is_over = exceeds(bytes, tolerance);
  if (!is_over) return {Gate::unknown, "could not tell: " + is_over.why().detail};
  if (bytes.face_value() <= 0) return {Gate::passed, if_none};
  const std::string explanation = format_quantity(bytes.face_value(), unit::bytes) + " " + what;
  if (is_over.value()) return {Gate::failed, explanation};
  return {Gate::passed, explanation + ", which is within the tolerance"};
}

}  // namespace

std::vector<std::string> limitable_metrics(Limits place) {
  std::vector<std::string> names;
  for (const MetricTraits& traits : metric_catalogue()) {
    // What can be limited anywhere can also be limited in tests.
    if (traits.limits >= place) names.emplace_back(traits.name);
  }
  return names;
}

Limit parse_limit(std::string_view text, std::string_view where) {
  const std::size_t equals = text.find('=');
  if (equals == std::string_view::npos) {
    throw Error(fmt::format("{}: '{}' is not METRIC=VALUE", where, text),
                "for example, host_peak=2GiB");
  }
  const std::string name(trim(text.substr(0, equals)));
  const MetricTraits* traits = find_traits(name);
  if (!traits || traits->limits != Limits::anywhere) {
    throw Error(
        fmt::format("{}: '{}' is not a metric that a command can be limited on", where, name),
        "choose among " + join(limitable_metrics(Limits::anywhere), ", "));
  }
  return {name,
          parse_quantity(text.substr(equals + 1), traits->unit, fmt::format("{} {}", where, name))};
}

LimitVerdict judge_limit(const Limit& limit, const Result& result) {
  const MetricTraits* traits = find_traits(limit.metric);
  const auto quantity = [&](double value) {
    return format_quantity(value, traits ? traits->unit : "");
  };
  const Figure figure = deciding_figure(result, limit.metric);
  const Reading<bool> is_over = exceeds(figure, limit.max_value);
  // On a shared GPU the peak may include other processes, but traced allocations are the command's.
  if (!is_over && limit.metric == metric::gpu_peak && figure.bounds().is_upper) {
    const LimitVerdict traced = judge_limit({metric::allocator_peak, limit.max_value}, result);
    if (traced.gate() == Gate::failed) return traced;
  }
  if (!is_over) {
    return {Gate::unknown,
            fmt::format("could not tell whether {} kept its limit of {}: {}", limit.metric,
                        quantity(limit.max_value), is_over.why().detail)};
  }
  const double value = figure.face_value();
  if (is_over.value()) {
    return {Gate::failed,
            fmt::format("{} {} is over its limit of {}, by {}", limit.metric, quantity(value),
                        quantity(limit.max_value), quantity(value - limit.max_value))};
  }
  return {Gate::passed, fmt::format("{} {} is within its limit of {}", limit.metric,
                                    quantity(value), quantity(limit.max_value))};
}

LimitVerdict judge_leak(const Figure& leaked_bytes, double tolerance_bytes) {
  return judge_tolerance(leaked_bytes, tolerance_bytes, "leaked", "no GPU memory leaked");
}

LimitVerdict judge_leaks(const Result& result, double tolerance_bytes) {
  const Figure leaked = deciding_figure(result, metric::gpu_leaked);
  std::string what =
      leaked.is_known() ? fmt::format("leaked ({:.0f} bytes)", leaked.face_value()) : "";
  for (const DeviceResult& device : result.devices) {
    const Reading<double> bytes = figure_in(device.metrics, metric::gpu_leaked).at_least();
    if (bytes && bytes.value() > 0)
      what += fmt::format(", {} on {}", format_quantity(bytes.value(), unit::bytes),
                          device.identity.label());
  }
  return judge_tolerance(leaked, tolerance_bytes, what, "no GPU memory leaked");
}

bool was_ended_like_a_server(const Result& result) {
  return result.command &&
         (result.command->runs.timed_out > 0 || result.command->exit_status == 128 + SIGTERM);
}

LimitVerdict judge_host_leaks(const Result& result, double tolerance_bytes) {
  return judge_tolerance(growth_figure(result, metric::host_leaked), tolerance_bytes,
                         "of host memory piled up in lines that kept growing",
                         "no line's host memory kept growing");
}

LimitVerdict judge_gpu_growth(const Result& result, double tolerance_bytes) {
  return judge_tolerance(growth_figure(result, metric::gpu_piled_up), tolerance_bytes,
                         "of GPU memory piled up", "no line's GPU memory kept growing");
}

}  // namespace hiwater
