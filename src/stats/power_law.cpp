#include "stats/power_law.hpp"

#include <algorithm>

namespace hiwater::stats {
namespace {

PowerLaw fit_with_exponent(const std::vector<Point>& points, double exponent) {
  Point centre{0, 0};
  for (const Point& point : points) {
    centre.x += std::pow(point.x, exponent) / double(points.size());
    centre.y += point.y / double(points.size());
  }
  double products = 0;
  double squares = 0;
  for (const Point& point : points) {
    const double x = std::pow(point.x, exponent) - centre.x;
    products += x * (point.y - centre.y);
    squares += x * x;
  }
  const double factor = squares > 0 ? products / squares : 0;
  return {centre.y - factor * centre.x, factor, exponent};
}

double largest_residual(const std::vector<Point>& points, const PowerLaw& law) {
  double largest = 0;
  for (const Point& point : points)
    largest = std::max(largest, std::abs(point.y - law.at(point.x)));
  return largest;
}

}  // namespace

std::optional<PowerLaw> fit_power_law(const std::vector<Point>& points, double noise) {
  if (points.size() < 2) return std::nullopt;
  const double tolerance = noise * std::ranges::max(points, {}, &Point::y).y;
  PowerLaw flat;
  for (const Point& point : points) flat.offset += point.y / double(points.size());
  if (largest_residual(points, flat) <= tolerance) return flat;

  PowerLaw best = fit_with_exponent(points, 1);
  double to_beat = largest_residual(points, best) / 2;
  if (2 * to_beat <= tolerance) return best;
  // Another exponent wins only if it halves the largest residual.
  for (const double exponent : {2.0, 3.0, 0.5, 1.5}) {
    const PowerLaw law = fit_with_exponent(points, exponent);
    const double residual = largest_residual(points, law);
    if (residual >= to_beat) continue;
    best = law;
    to_beat = residual / 2;
  }
  return best;
}

}  // namespace hiwater::stats
