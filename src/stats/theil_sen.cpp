#include "stats/theil_sen.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

namespace hiwater::stats {

Slope theil_sen_slope(std::span<const Point> points) {
  std::vector<double> slopes;
  for (std::size_t first = 0; first < points.size(); ++first) {
    for (const Point& second : points.subspan(first + 1)) {
      if (second.x != points[first].x)
        slopes.push_back((second.y - points[first].y) / (second.x - points[first].x));
    }
  }
  if (slopes.empty()) return {};
  std::ranges::sort(slopes);

  constexpr double z_at_95_percent = 1.96;
  const auto count = static_cast<double>(points.size());
  const double kendall_deviation = std::sqrt(count * (count - 1) * (2 * count + 5) / 18);
  const auto lower_rank = static_cast<std::size_t>(
      std::max((double(slopes.size()) - z_at_95_percent * kendall_deviation) / 2, 0.0));
  return {(slopes[(slopes.size() - 1) / 2] + slopes[slopes.size() / 2]) / 2,
          {slopes[lower_rank], slopes[slopes.size() - 1 - lower_rank]}};
}

}  // namespace hiwater::stats
