#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "record/metrics/catalogue.hpp"
#include "record/metrics/figure.hpp"

namespace hiwater {

/// Whose use a figure describes. It stays text, since another tool's record may have its own.
namespace scope {
constexpr const char* process = "process";  ///< The measured processes alone.
constexpr const char* device = "device";    ///< Whole devices, so possibly others' use too.
}  // namespace scope

struct Metric {
  std::string name;
  std::string unit;
  Figure figure;  ///< The median of `samples`, where there are any.
  std::string scope;
  std::string method;
  std::vector<double> samples;
  std::optional<Direction> better;  ///< If its maker says. See `preference_for` for the rest.
  /// What a foreign file says in place of samples: "mean", "stddev", "q1", "count" and the like.
  std::map<std::string, double> statistics;

  MetricTraits traits() const { return traits_of(name, unit); }
};

/// A metric of the catalogue, which gives its unit and direction.
Metric new_metric(std::string_view name, Figure figure, std::string scope = {},
                  std::string method = {});

/// Null when there is none of that name.
const Metric* find_metric(const std::vector<Metric>& metrics, std::string_view name);

/// Unknown when there is none of that name.
const Figure& figure_in(const std::vector<Metric>& metrics, std::string_view name);

}  // namespace hiwater
