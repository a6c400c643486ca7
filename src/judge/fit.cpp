#include "judge/fit.hpp"

#include <algorithm>
#include <cmath>

namespace hiwater {
namespace {

bool is_over_any(const std::vector<Limit>& limits, const Result& result) {
  return std::ranges::any_of(limits, [&](const Limit& limit) {
    return judge_limit(limit, result).gate() == Gate::failed;
  });
}

}  // namespace

std::vector<ScalingLaw> FitAnswer::growth() const {
  std::vector<ScalingLaw> all;
  for (const char* metric : {metric::host_peak, metric::gpu_peak, metric::time}) {
    const MetricTraits* traits = find_traits(metric);
    std::vector<stats::Point> points;
    for (const FitTrial& trial : trials) {
      if (const auto value = trial.result.figure(metric).exact(); trial.fits == true && value)
        points.push_back({double(trial.value), value.value()});
    }
    const auto law = stats::fit_power_law(points, traits->unit == unit::bytes ? 0.02 : 0.15);
    if (law && law->factor >= 0 && (law->offset > 0 || law->factor > 0))
      all.push_back({traits, *law});
  }
  return all;
}

std::optional<std::int64_t> FitAnswer::largest_with_headroom() const {
  if (!largest) return std::nullopt;
  const std::vector<ScalingLaw> laws = growth();
  const auto result_of = [&](std::int64_t value) -> const Result& {
    return std::ranges::find(trials, value, &FitTrial::value)->result;
  };
  const Result& largest_result = result_of(*largest);
  std::vector<Limit> bounds = limits;
  if (smallest_too_large && !is_over_any(limits, result_of(*smallest_too_large))) {
    // The trial ran out of memory or timed out within the limits. The only capacity known to exist
    // is what the largest fitting value used, so that becomes a limit.
    const auto& details = result_of(*smallest_too_large).command;
    const std::string_view exhausted_unit =
        details && details->runs.timed_out > 0 ? unit::seconds : unit::bytes;
    for (const auto& [metric, law] : laws) {
      const auto used = largest_result.figure(metric->name).at_least();
      if (metric->unit == exhausted_unit && law.factor > 0 && used)
        bounds.push_back({std::string(metric->name), used.value()});
    }
    if (bounds.size() == limits.size()) return std::nullopt;
  }
  if (bounds.empty()) return std::nullopt;

  auto value = double(*largest);
  for (const Limit& bound : bounds) {
    const double target = 0.9 * bound.max_value;
    if (const auto used = largest_result.figure(bound.metric).at_most();
        used && used.value() <= target)
      continue;
    const auto scaling = std::ranges::find(laws, find_traits(bound.metric), &ScalingLaw::metric);
    if (scaling == laws.end() || scaling->law.factor == 0 || scaling->law.offset > target)
      return std::nullopt;
    const auto& [offset, factor, exponent] = scaling->law;
    value =
        std::min({value, double(*largest - 1), std::pow((target - offset) / factor, 1 / exponent)});
  }
  if (value < double(choices.first)) return std::nullopt;
  return choices.up_to(value);
}

std::optional<Bytes> FitAnswer::bytes_to_ask() const {
  for (const FitTrial& trial : trials) {
    const auto peak = trial.result.figure(metric::host_peak).at_most();
    if (trial.value != largest || !peak) continue;
    const Bytes step = peak.value() < gib ? 8 * mib : 64 * mib;
    return step * static_cast<Bytes>(std::ceil(1.1 * peak.value() / double(step)));
  }
  return std::nullopt;
}

}  // namespace hiwater
