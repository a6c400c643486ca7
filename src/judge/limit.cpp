#include "judge/limit.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace hiwater {
namespace {

struct Limitable {
  const char* metric;
  const char* unit;
};

constexpr std::array limitable{
    Limitable{metric::time, unit::seconds},      Limitable{metric::cpu_time, unit::seconds},
    Limitable{metric::host_peak, unit::bytes},   Limitable{metric::gpu_peak, unit::bytes},
    Limitable{metric::gpu_util, unit::percent},  Limitable{metric::gpu_util_peak, unit::percent},
    Limitable{metric::gpu_energy, unit::joules}, Limitable{metric::gpu_allocated, unit::bytes},
    Limitable{metric::gpu_leaked, unit::bytes}};

}  // namespace

Limit parse_limit(std::string_view text) {
  const std::size_t equals = text.find('=');
  if (equals == std::string_view::npos) {
    throw Error(fmt::format("--limit: '{}' is not METRIC=VALUE", text),
                "for example, host_peak=2GiB");
  }
  const std::string_view name = trim(text.substr(0, equals));
  std::vector<std::string> known;
  for (const auto& [metric, unit] : limitable) {
    if (name == metric) {
      return {metric, unit,
              parse_quantity(text.substr(equals + 1), unit, fmt::format("--limit {}", name))};
    }
    known.emplace_back(metric);
  }
  throw Error(fmt::format("--limit: no metric is named '{}'", name),
              "choose among " + join(known, ", "));
}

LimitVerdict judge_limit(const Limit& limit, const Result& result) {
  using enum LimitVerdict::Outcome;
  const std::string most = format_quantity(limit.most, limit.unit);
  const auto cannot_tell = [&](const std::string& why) {
    return LimitVerdict{unknown, fmt::format("could not tell whether {} kept its limit of {}: {}",
                                             limit.metric, most, why)};
  };
  const Metric* metric = find_metric(result.metrics, limit.metric);
  if (!metric) return cannot_tell("it was not measured");
  if (!metric->value) return cannot_tell(metric->value.why().detail);

  const bool by_worst = limit.unit == unit::bytes && !metric->samples.empty();
  const double value = by_worst ? *std::max_element(metric->samples.begin(), metric->samples.end())
                                : metric->value.value();
  const std::string figure = fmt::format("{} {}", limit.metric, format_quantity(value, limit.unit));
  if (value > limit.most) {
    return {exceeded, fmt::format("{} is over its limit of {}, by {}", figure, most,
                                  format_quantity(value - limit.most, limit.unit))};
  }
  if (!metric->incomplete.empty()) return cannot_tell(metric->incomplete);
  if (result.status != Status::ok) return cannot_tell("the command did not finish its work");
  return {kept, fmt::format("{} is within its limit of {}", figure, most)};
}

LimitVerdict judge_leaks(const Result& result, double tolerance_bytes) {
  LimitVerdict verdict = judge_limit({metric::gpu_leaked, unit::bytes, tolerance_bytes}, result);
  const Metric& leaked = *find_metric(result.metrics, metric::gpu_leaked);
  if (verdict.outcome == LimitVerdict::Outcome::unknown) {
    verdict.explanation =
        "could not tell" + verdict.explanation.substr(verdict.explanation.find(':'));
    return verdict;
  }
  const double bytes = leaked.value.value();
  verdict.explanation = bytes > 0 ? fmt::format("{} leaked ({:.0f} bytes)",
                                                format_quantity(bytes, unit::bytes), bytes)
                                  : "no leak";
  for (const DeviceResult& device : result.devices) {
    const Metric* own = find_metric(device.metrics, metric::gpu_leaked);
    if (!own || !own->value || own->value.value() == 0) continue;
    verdict.explanation += fmt::format(
        ", {} on {}", format_quantity(own->value.value(), unit::bytes), label_of(device));
  }
  if (bytes > 0 && bytes <= tolerance_bytes)
    verdict.explanation += ", which is within the tolerance";
  return verdict;
}

}  // namespace hiwater
