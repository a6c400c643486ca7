#include "record/record.hpp"

namespace hiwater {

const Metric* find_metric(const std::vector<Metric>& metrics, std::string_view name) {
  for (const Metric& metric : metrics) {
    if (metric.name == name) return &metric;
  }
  return nullptr;
}

std::string title_of(const Result& result) {
  std::string title = result.name;
  for (const auto& [name, value] : result.params)
    title.append(" ").append(name).append("=").append(value);
  return title;
}

}  // namespace hiwater
