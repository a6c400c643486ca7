#pragma once

#include <optional>
#include <string>
#include <vector>

#include "record/record.hpp"

namespace hiwater {

struct SeriesPoint {
  std::string commit;  ///< Empty if the record had none.
  std::optional<double> unix_time;
  Metric metric;  ///< Pooled over the commit's records.
};

/// One metric of one case, on one machine in one environment, over time.
struct MetricSeries {
  std::string name;
  Params params;
  std::string machine;
  std::string setup;  ///< What else sets it apart: CPU, devices, environment.
  std::vector<SeriesPoint> points;

  const Metric& latest() const { return points.back().metric; }
};

}  // namespace hiwater
