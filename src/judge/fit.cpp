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

std::vector<Growth> FitAnswer::growth() const {
  std::vector<Growth> all;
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

std::optional<std::int64_t> FitAnswer::value_with_room() const {
  if (!largest) return std::nullopt;
  const std::vector<Growth> laws = growth();
  const auto result_of = [&](std::int64_t value) -> const Result& {
    return std::ranges::find(trials, value, &FitTrial::value)->result;
  };
  const Result& of_largest = result_of(*largest);
  std::vector<Limit> bounds = limits;
  if (smallest_too_large && !is_over_any(limits, result_of(*smallest_too_large))) {
    // Something else gave out, so what the largest took is all that is known to be there.
    const auto& details = result_of(*smallest_too_large).command;
    const std::string_view short_of =
        details && details->runs.timed_out > 0 ? unit::seconds : unit::bytes;
    for (const auto& [metric, law] : laws) {
      const auto taken = of_largest.figure(metric->name).at_least();
      if (metric->unit == short_of && law.factor > 0 && taken)
        bounds.push_back({std::string(metric->name), taken.value()});
    }
    if (bounds.size() == limits.size()) return std::nullopt;
  }
  if (bounds.empty()) return std::nullopt;

  auto value = double(*largest);
  for (const Limit& bound : bounds) {
    const double roomy = 0.9 * bound.most;
    if (const auto taken = of_largest.figure(bound.metric).at_most();
        taken && taken.value() <= roomy)
      continue;
    const auto own = std::ranges::find(laws, find_traits(bound.metric), &Growth::metric);
    if (own == laws.end() || own->law.factor == 0 || own->law.offset > roomy) return std::nullopt;
    const auto& [offset, factor, exponent] = own->law;
    value =
        std::min({value, double(*largest - 1), std::pow((roomy - offset) / factor, 1 / exponent)});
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
