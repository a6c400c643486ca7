#include "record/metrics/catalogue.hpp"

#include <algorithm>
#include <array>

namespace hiwater {
namespace {

constexpr std::array catalogue{
#define HIWATER_METRIC(metric, caption, base_unit, ...) \
  MetricTraits{.name = #metric, .label = caption, .unit = unit::base_unit, __VA_ARGS__},
#include "record/metrics/metrics.def"
#undef HIWATER_METRIC
};

}  // namespace

std::span<const MetricTraits> metric_catalogue() { return catalogue; }

const MetricTraits* find_traits(std::string_view name) {
  for (const MetricTraits& traits : catalogue) {
    if (traits.name == name) return &traits;
  }
  return nullptr;
}

MetricTraits traits_of(std::string_view name, std::string_view unit) {
  const MetricTraits* listed = find_traits(name);
  return listed && listed->unit == unit ? *listed : MetricTraits{name, name, unit};
}

std::string metric_label(std::string_view name) {
  if (const MetricTraits* listed = find_traits(name)) return std::string(listed->label);
  std::string label(name);
  std::replace(label.begin(), label.end(), '_', ' ');
  return label;
}

}  // namespace hiwater
