#include "judge/fit_search.hpp"

#include <algorithm>
#include <cmath>

namespace hiwater {
namespace {

constexpr double largest_leap = 16;
constexpr double share_noise = 0.003;

/// The last three that are well apart, since close ones tell of noise and early ones of start-up.
std::vector<stats::Point> telling_points(const std::vector<stats::Point>& all) {
  std::vector<stats::Point> kept;
  for (auto point = all.rbegin(); point != all.rend() && kept.size() < 3; ++point) {
    if (kept.empty() || point->x < 0.85 * kept.back().x) kept.push_back(*point);
  }
  return kept;
}

}  // namespace

FitSearch::FitSearch(Choices choices, double within)
    : choices_(std::move(choices)), within_(within) {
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

void FitSearch::add_fitting(Value value, const std::vector<double>& shares) {
  const auto predicted = prediction();
  misses_ = predicted && double(value) > *predicted ? std::max(misses_, 0) + 1 : 0;
  fits_ = value;
  shares_.resize(shares.size());
  for (std::size_t limit = 0; limit < shares.size(); ++limit)
    shares_[limit].push_back({double(value), shares[limit]});
}

void FitSearch::add_too_large(Value value) {
  misses_ = std::min(misses_, 0) - 1;
  too_large_ = value;
}

std::optional<double> FitSearch::prediction() const {
  std::optional<double> soonest;
  for (const std::vector<stats::Point>& points : shares_) {
    const auto law = stats::fit_power_law(telling_points(points), share_noise);
    if (!law || law->factor <= 0) continue;
    // From the last point itself, which the law need not pass through.
    const stats::Point& last = points.back();
    const double reach =
        std::pow(std::pow(last.x, law->exponent) + std::max(1 - last.y, 0.0) / law->factor,
                 1 / law->exponent);
    soonest = std::min(reach, soonest.value_or(reach));
  }
  return soonest;
}

double FitSearch::target() const {
  const double low = std::max(double(fits_.value()), 1.0);
  const double high = too_large_ ? double(*too_large_) : INFINITY;
  const double gap = std::max(within_ * low, 1.0);
  // With no limit to predict from, only a death shows that a leap went too far.
  const double leap = low * (shares_.empty() ? 4 : largest_leap);
  const double halfway = std::min(high > 4 * low ? std::sqrt(low * high) : (low + high) / 2, leap);
  const auto predicted = prediction();
  if (!predicted || *predicted > 1.1 * high || misses_ < -2) return halfway;
  // Where it proves wrong, the strides away from it grow.
  if (*predicted >= high)
    return std::max(std::ceil(high - gap * std::pow(4, -misses_ - 1)), halfway);
  if (*predicted < low + gap || misses_ > 1)
    return std::min(std::max(low + gap * std::pow(4, std::max(misses_, 0)), *predicted), halfway);
  // From afar it aims short, since only a trial that fits gives a figure.
  return std::min(*predicted > 1.5 * low ? 0.97 * *predicted : *predicted - gap / 4 * (gap > 1),
                  leap);
}

std::optional<FitSearch::Value> FitSearch::next() const {
  if (!fits_) return too_large_ ? std::nullopt : std::optional(choices_.first);
  const auto above = choice_after(*fits_);
  if (!above) return std::nullopt;
  if (too_large_ &&
      (*above >= *too_large_ || double(*too_large_ - *fits_) <= within_ * double(*fits_)))
    return std::nullopt;
  const double most = too_large_ ? double(*too_large_ - 1) : INFINITY;
  return std::max(*above, choices_.up_to(std::min(target(), most)));
}

}  // namespace hiwater
