#pragma once

#include <cmath>
#include <optional>
#include <vector>

#include "stats/summary.hpp"

namespace hiwater::stats {

/// y = offset + factor × x^exponent. A factor of 0 means that y is constant.
struct PowerLaw {
  double offset = 0;
  double factor = 0;
  double exponent = 1;

  double at(double x) const { return offset + factor * std::pow(x, exponent); }
};

/// Fits by least squares, with an exponent of 0.5, 1, 1.5, 2 or 3. Prefers a constant, then a line,
/// if no residual exceeds `noise` times the largest y. Nullopt for fewer than two points. No x may
/// be negative.
std::optional<PowerLaw> fit_power_law(const std::vector<Point>& points, double noise);

}  // namespace hiwater::stats
