#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "record/metrics/catalogue.hpp"
#include "record/metrics/figure.hpp"

namespace hiwater {

/// Values of `Metric::scope`: whose usage a figure covers. They are strings, since an imported
/// record may have other values.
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
  std::optional<Direction> better;  ///< Set if stated explicitly. Otherwise see `preference_for`.
  /// Summary statistics that an imported file has in place of samples: "mean", "stddev", "q1", etc.
  std::map<std::string, double> statistics;

  MetricTraits traits() const { return traits_of(name, unit); }
};

/// Creates a built-in metric, with the unit and direction from the catalogue.
Metric new_metric(std::string_view name, Figure figure, std::string scope = {},
                  std::string method = {});

/// Null when there is none of that name.
const Metric* find_metric(const std::vector<Metric>& metrics, std::string_view name);

/// The named metric's figure, or an unknown figure if there is no such metric.
const Figure& figure_in(const std::vector<Metric>& metrics, std::string_view name);

}  // namespace hiwater
