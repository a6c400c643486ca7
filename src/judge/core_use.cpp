#include "judge/core_use.hpp"

#include <fmt/format.h>

#include "record/metrics/catalogue.hpp"

namespace hiwater {

std::optional<std::string> why_not_single_core_bound(const Result& run) {
  const auto value_of = [&](const char* name) {
    const Figure& figure = run.figure(name);
    return figure.is_known() ? figure.face_value() : 0;
  };
  const double wall = value_of(metric::time);
  const double cpu = value_of(metric::cpu_time);
  // Starting a process takes a few milliseconds that are not counted as its CPU time.
  const double slack = 0.25 * wall + 0.005;
  if (value_of(metric::gpu_peak) > 0) return "uses a GPU";
  if (cpu > wall + slack) return fmt::format("uses {:.1f} cores", cpu / wall);
  if (cpu < wall - slack)
    return fmt::format("waits for {:.0f}% of its time", 100 * (1 - cpu / wall));
  return std::nullopt;
}

}  // namespace hiwater
