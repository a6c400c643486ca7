#include "record/metrics/metric.hpp"

#include <stdexcept>

namespace hiwater {

Metric new_metric(std::string_view name, Figure figure, std::string scope, std::string method) {
  const MetricTraits* traits = find_traits(name);
  if (!traits) throw std::logic_error(std::string(name) + " is not in the metric catalogue");
  return {
      .name = std::string(name),
      .unit = std::string(traits->unit),
      .figure = std::move(figure),
      .scope = std::move(scope),
      .method = std::move(method),
      .better = traits->better == Direction::higher ? std::optional(traits->better) : std::nullopt};
}

const Metric* find_metric(const std::vector<Metric>& metrics, std::string_view name) {
  for (const Metric& metric : metrics) {
    if (metric.name == name) return &metric;
  }
  return nullptr;
}

const Figure& figure_in(const std::vector<Metric>& metrics, std::string_view name) {
  // Never destroyed, since a measurement scope may end during static destruction.
  static const auto* const absent = new Figure(Unavailable{.detail = "it was not measured"});
  const Metric* metric = find_metric(metrics, name);
  return metric ? metric->figure : *absent;
}

}  // namespace hiwater
