#include "judge/fit.hpp"

#include <algorithm>
#include <cmath>

namespace hiwater {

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
  std::vector<Limit> bounds = limits;
  for (const auto& [metric, law] : laws) {
    if (limits.empty() && smallest_too_large && metric->unit == unit::bytes && law.factor > 0)
      bounds.push_back({std::string(metric->name), law.at(double(*largest))});
  }
  if (bounds.empty()) return std::nullopt;

  const Result& of_largest = std::ranges::find(trials, *largest, &FitTrial::value)->result;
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
