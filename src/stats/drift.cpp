#include "stats/drift.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <optional>
#include <span>
#include <utility>

#include "stats/summary.hpp"

namespace hiwater::stats {
namespace {

// Over fewer points, a ramp cannot be told from a step or two.
constexpr std::size_t min_drift_points = 12;
// A drift's size must be this many sigmas of one point, and this many of its own standard errors.
// Both are far above the usual, since the ramp is the best of thousands that were tried. They keep
// false drifts under 1 in 100 histories, which tests/judge/test_drift.py checks.
constexpr double min_drift_sigmas = 5;
constexpr double min_drift_z_score = 8;
// The first grid of the search for a ramp's ends. It affects only the speed.
constexpr std::size_t grid_lines = 16;

/// A Hampel-style filter: replaces each outlier with the median of the five nearest points.
std::vector<double> without_spikes(const std::vector<double>& values, double sigma) {
  std::vector<double> filtered = values;
  for (std::size_t at = 0; at < values.size(); ++at) {
    const std::size_t first = std::clamp<std::size_t>(at, 2, values.size() - 3) - 2;
    std::array<double, 5> window{};
    std::copy_n(&values[first], window.size(), window.begin());
    std::ranges::sort(window);
    // At the ends the window is off centre and its median lags a drift, so the limit is wider.
    const double lag = std::abs(double(at) - double(first + 2));
    if (std::abs(values[at] - window[2]) > (outlier_z_score + lag) * sigma)
      filtered[at] = window[2];
  }
  return filtered;
}

/// Whether the change into `values[at]` is far larger than both the noise and nearby changes.
bool is_sharp_step(const std::vector<double>& values, std::size_t at, double sigma) {
  const auto change = [&](std::size_t to) { return std::abs(values[to] - values[to - 1]); };
  if (change(at) < 5 * sigma) return false;
  std::vector<double> around;
  for (std::size_t to = std::max<std::size_t>(at, 5) - 4; to < std::min(at + 5, values.size());
       ++to)
    around.push_back(change(to));
  return change(at) > 4 * median(around);
}

/// Fits models to one part of a series, each in constant time by using prefix sums.
class LeastSquaresFits {
 public:
  explicit LeastSquaresFits(std::span<const double> values) : count_(values.size()) {
    for (std::size_t at = 0; at < count_; ++at) {
      prefix_sums_.push_back(prefix_sums_.back() + values[at]);
      index_weighted_sums_.push_back(index_weighted_sums_.back() + values[at] * double(at));
    }
  }

  struct Fit {
    double explained = -1;  ///< The explained sum of squares.
    Drift drift;
  };

  Fit ramp(std::size_t begin, std::size_t end) const {
    const auto n = double(count_);
    const auto length = double(end - begin);
    const auto after = double(count_ - end);
    const double sum_x = (length - 1) / 2 + after;
    const double squares_x =
        (length - 1) * (2 * length - 1) / (6 * length) + after - sum_x * sum_x / n;
    const double products = (index_weighted_sums_[end] - index_weighted_sums_[begin] -
                             double(begin) * sum(begin, end)) /
                                length +
                            sum(end, count_) - sum_x * sum(0, count_) / n;
    const double size = products / squares_x;
    return {size * products,
            {begin, end, (sum(0, count_) - size * sum_x) / n, size, 1 / std::sqrt(squares_x)}};
  }

  Fit two_steps(std::size_t first, std::size_t second) const {
    const auto part = [&](std::size_t begin, std::size_t end) {
      return begin == end ? 0 : std::pow(sum(begin, end), 2) / double(end - begin);
    };
    return {part(0, first) + part(first, second) + part(second, count_) - part(0, count_),
            {first, second}};
  }

  /// Searches the pairs of breakpoints on a coarse grid, which is refined around the best pair.
  Fit best(Fit (LeastSquaresFits::*fit)(std::size_t, std::size_t) const) const {
    Fit found;
    std::size_t radius = count_;
    for (std::size_t stride = count_ / grid_lines + 1;;
         radius = std::exchange(stride, stride / 4 + (stride % 4 > 0))) {
      const Drift centre = found.drift;
      for (std::size_t a = centre.begin - std::min(centre.begin, radius);
           a <= centre.begin + radius; a += stride) {
        for (std::size_t b = centre.end - std::min(centre.end, radius); b <= centre.end + radius;
             b += stride) {
          const std::size_t end = std::min(b, count_ - 1);
          if (a >= end) continue;
          if (const Fit candidate = (this->*fit)(a, end); candidate.explained > found.explained)
            found = candidate;
        }
      }
      if (stride == 1) return found;
    }
  }

 private:
  double sum(std::size_t begin, std::size_t end) const {
    return prefix_sums_[end] - prefix_sums_[begin];
  }

  std::size_t count_;
  std::vector<double> prefix_sums_{0};
  std::vector<double> index_weighted_sums_{0};
};

/// On a curve that flattens, a linear ramp ends too early, while the later points still drift.
bool tail_still_drifts(std::span<const double> values, const Drift& drift) {
  const std::span<const double> tail = values.subspan(drift.end);
  if (tail.size() < 4) return false;
  const auto middle = tail.begin() + std::ptrdiff_t(tail.size() / 2);
  const double change = mean({middle, tail.end()}) - mean({tail.begin(), middle});
  const double standard_error =
      2 * sigma_of_differences({values.begin(), values.end()}) / std::sqrt(double(tail.size()));
  return change * drift.size > 0 && std::abs(change) > min_drift_sigmas * standard_error;
}

/// Extends the best ramp to the last point, unless the drift has clearly stopped.
LeastSquaresFits::Fit best_ramp(const LeastSquaresFits& fits, std::span<const double> values) {
  const LeastSquaresFits::Fit best = fits.best(&LeastSquaresFits::ramp);
  const LeastSquaresFits::Fit ongoing = fits.ramp(best.drift.begin, values.size() - 1);
  const auto count = double(values.size());
  const double noise = variance({values.begin(), values.end()}) - best.explained / (count - 1);
  constexpr double min_f_statistic = 12;  // Of one more parameter, the end: p is about 0.0005.
  const bool has_stopped = best.explained - ongoing.explained > min_f_statistic * noise &&
                           !tail_still_drifts(values, best.drift);
  return has_stopped ? best : ongoing;
}

/// A linear ramp misfits the start and end levels of a curved drift, and those levels are reported.
/// Shifts each by its mean residual, if that is significant.
void correct_ends(Drift& drift, const std::vector<double>& residuals) {
  const double sigma = sigma_of_differences(residuals);
  const auto mean_residual = [&](std::size_t begin, std::size_t end) {
    const double size = mean({residuals.data() + begin, residuals.data() + end});
    return std::abs(size) > 3 * sigma / std::sqrt(double(end - begin)) ? size : 0;
  };
  const double at_start = mean_residual(0, drift.begin + 1);
  drift.start_level += at_start;
  drift.size += mean_residual(drift.end, residuals.size()) - at_start;
}

std::optional<Drift> drift_in(std::span<const double> values, double min_size) {
  const LeastSquaresFits fits(values);
  const LeastSquaresFits::Fit ramp = best_ramp(fits, values);
  Drift drift = ramp.drift;
  if (drift.end - drift.begin < min_drift_points || std::abs(drift.size) < min_size) return {};
  if (ramp.explained <= fits.best(&LeastSquaresFits::two_steps).explained) return {};

  std::vector<double> residuals(values.size());
  double squares = 0;
  double products = 0;
  double before = 0;
  for (std::size_t at = 0; at < values.size(); ++at) {
    const double residual = residuals[at] =
        values[at] - drift.start_level - drift.offset_at(double(at));
    squares += residual * residual;
    products += residual * std::exchange(before, residual);
  }
  // Autocorrelated noise can look like a drift, so inflate the standard error for AR(1).
  const double sigma = std::sqrt(squares / double(values.size() - 4));
  const double correlation = squares > 0 ? std::clamp(products / squares, 0.0, 0.9) : 0;
  drift.standard_error *= sigma * std::sqrt((1 + correlation) / (1 - correlation));
  if (std::abs(drift.size) <
      std::max(min_drift_sigmas * sigma, min_drift_z_score * drift.standard_error))
    return {};
  correct_ends(drift, residuals);
  return drift;
}

/// A long range that no single ramp fits may contain several drifts, so its halves are tried.
void add_drifts(std::vector<Drift>& drifts, const std::vector<double>& values, std::size_t begin,
                std::size_t end, double min_size) {
  if (end - begin <= min_drift_points) return;
  if (auto drift = drift_in({&values[begin], end - begin}, min_size)) {
    drift->begin += begin;
    drift->end += begin;
    drifts.push_back(*drift);
  } else if (end - begin > 10 * min_drift_points) {
    add_drifts(drifts, values, begin, (begin + end) / 2, min_size);
    add_drifts(drifts, values, (begin + end) / 2, end, min_size);
  }
}

}  // namespace

double Drift::offset_at(double at) const {
  return size * std::clamp((at - double(begin)) / double(end - begin), 0.0, 1.0);
}

double sigma_of_differences(const std::vector<double>& values) {
  std::vector<double> sizes;
  for (std::size_t at = 1; at < values.size(); ++at)
    sizes.push_back(std::abs(values[at] - values[at - 1]));
  return sizes.empty() ? 0 : sigma_per_mad / std::numbers::sqrt2 * median(std::move(sizes));
}

std::vector<Drift> find_drifts(const std::vector<double>& values, double min_size) {
  std::vector<Drift> drifts;
  if (values.size() <= min_drift_points) return drifts;
  const double sigma = std::max(sigma_of_differences(values), min_size / 50);
  const std::vector<double> filtered = without_spikes(values, sigma);
  std::size_t begin = 0;
  for (std::size_t at = 1; at <= filtered.size(); ++at) {
    if (at == filtered.size() || is_sharp_step(filtered, at, sigma))
      add_drifts(drifts, filtered, std::exchange(begin, at), at, min_size);
  }
  return drifts;
}

}  // namespace hiwater::stats
