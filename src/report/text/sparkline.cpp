#include "report/text/sparkline.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace hiwater {

std::string sparkline(const std::vector<std::optional<double>>& values, double low, double high) {
  constexpr std::array blocks{"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  std::string line;
  for (const std::optional<double>& value : values) {
    const double height = value && high > low ? (*value - low) / (high - low) : 0;
    line += value ? blocks.at(std::lround(std::clamp(height, 0.0, 1.0) * 7)) : " ";
  }
  return line;
}

std::string sparkline(const std::vector<TimelinePoint>& points, int columns) {
  if (points.size() < 3 || points.back().seconds <= 0) return {};
  std::vector<std::optional<double>> highest(columns);
  double top = 0;
  for (const TimelinePoint& point : points) {
    const double place = std::clamp(point.seconds / points.back().seconds, 0.0, 1.0) * columns;
    auto& column = highest[std::min(static_cast<int>(place), columns - 1)];
    column = std::max(column.value_or(0), static_cast<double>(point.bytes));
    top = std::max(top, *column);
  }
  // Samples are sparse where nothing changed, so an empty column repeats the previous one.
  for (int i = 0; i < columns; ++i) {
    if (!highest[i]) highest[i] = i == 0 ? static_cast<double>(points[0].bytes) : highest[i - 1];
  }
  return sparkline(highest, 0, top);
}

}  // namespace hiwater
