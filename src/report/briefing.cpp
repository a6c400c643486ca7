#include "report/briefing.hpp"

#include <fmt/format.h>

#include <cmath>

namespace hiwater {

std::string format_ratio(double ratio) {
  if (ratio >= 3) return fmt::format("×{:.3g}", ratio);
  return std::abs(ratio - 1) < 0.0005 ? "0.0%" : fmt::format("{:+.1f}%", 100 * (ratio - 1));
}

}  // namespace hiwater
