#include "judge/fit_search.hpp"

#include <algorithm>
#include <cmath>

namespace hiwater {
namespace {

constexpr double max_growth_factor = 16;
constexpr double usage_noise = 0.003;

/// The last three well-separated points. Close points show only noise, and early ones start-up
/// cost.
std::vector<stats::Point> points_to_fit(const std::vector<stats::Point>& all) {
  std::vector<stats::Point> kept;
  for (auto point = all.rbegin(); point != all.rend() && kept.size() < 3; ++point) {
    if (kept.empty() || point->x < 0.85 * kept.back().x) kept.push_back(*point);
  }
  return kept;
}

}  // namespace

FitSearch::FitSearch(Choices choices, double tolerance)
    : choices_(std::move(choices)), tolerance_(tolerance) {
  if (choices_.listed.empty()) return;
  choices_.first = choices_.listed.front();
  choices_.last = choices_.listed.back();
}

FitSearch::Value FitSearch::Choices::up_to(double value) const {
  const auto whole = static_cast<Value>(std::clamp(value, double(first), double(last)));
  if (listed.empty()) return whole - (whole - first) % step;
  return *(std::ranges::upper_bound(listed, whole) - 1);
}

std::optional<FitSearch::Value> FitSearch::choice_after(Value value) const {
  if (value >= choices_.up_to(double(choices_.last))) return std::nullopt;
  return choices_.listed.empty() ? value + choices_.step
                                 : *std::ranges::upper_bound(choices_.listed, value);
}

void FitSearch::add_fitting(Value value, const std::vector<double>& fractions) {
  const auto predicted = prediction();
  miss_streak_ = predicted && double(value) > *predicted ? std::max(miss_streak_, 0) + 1 : 0;
  fits_ = value;
  usage_.resize(fractions.size());
  for (std::size_t limit = 0; limit < fractions.size(); ++limit)
    usage_[limit].push_back({double(value), fractions[limit]});
}

void FitSearch::add_too_large(Value value) {
  miss_streak_ = std::min(miss_streak_, 0) - 1;
  too_large_ = value;
}

std::optional<double> FitSearch::prediction() const {
  std::optional<double> lowest;
  for (const std::vector<stats::Point>& points : usage_) {
    const auto law = stats::fit_power_law(points_to_fit(points), usage_noise);
    if (!law || law->factor <= 0) continue;
    // Extrapolate from the last point, which the fitted curve need not pass through.
    const stats::Point& last = points.back();
    const double crossing =
        std::pow(std::pow(last.x, law->exponent) + std::max(1 - last.y, 0.0) / law->factor,
                 1 / law->exponent);
    lowest = std::min(crossing, lowest.value_or(crossing));
  }
  return lowest;
}

double FitSearch::target() const {
  const double low = std::max(double(fits_.value()), 1.0);
  const double high = too_large_ ? double(*too_large_) : INFINITY;
  const double gap = std::max(tolerance_ * low, 1.0);
  // Without a limit, an overshoot runs out of memory or time, so the value grows more cautiously.
  const double max_next = low * (usage_.empty() ? 4 : max_growth_factor);
  const double halfway =
      std::min(high > 4 * low ? std::sqrt(low * high) : (low + high) / 2, max_next);
  const auto predicted = prediction();
  if (!predicted || *predicted > 1.1 * high || miss_streak_ < -2) return halfway;
  // While the prediction keeps missing, step away from it exponentially (galloping search).
  if (*predicted >= high)
    return std::max(std::ceil(high - gap * std::pow(4, -miss_streak_ - 1)), halfway);
  if (*predicted < low + gap || miss_streak_ > 1)
    return std::min(std::max(low + gap * std::pow(4, std::max(miss_streak_, 0)), *predicted),
                    halfway);
  // From far below, aim a little short, since only a trial that fits gives a data point.
  return std::min(*predicted > 1.5 * low ? 0.97 * *predicted : *predicted - gap / 4 * (gap > 1),
                  max_next);
}

std::optional<FitSearch::Value> FitSearch::next() const {
  if (!fits_) return too_large_ ? std::nullopt : std::optional(choices_.first);
  const auto above = choice_after(*fits_);
  if (!above) return std::nullopt;
  if (too_large_ &&
      (*above >= *too_large_ || double(*too_large_ - *fits_) <= tolerance_ * double(*fits_)))
    return std::nullopt;
  const double upper_bound_value = too_large_ ? double(*too_large_ - 1) : INFINITY;
  return std::max(*above, choices_.up_to(std::min(target(), upper_bound_value)));
}

}  // namespace hiwater
