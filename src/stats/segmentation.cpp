#include "stats/segmentation.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "stats/drift.hpp"
#include "stats/summary.hpp"

namespace hiwater::stats {
namespace {

// The loss is a truncated square (the biweight loss): a point beyond this many sigmas is an
// outlier, and its loss stops growing.
constexpr double outlier_sigmas = 3;
constexpr double max_log_likelihood = outlier_sigmas * outlier_sigmas / 2;
// A point adds at most 4.5 to the score, so two outliers in a row cannot outweigh this penalty, but
// three can.
constexpr double step_penalty = 9.2;
// The share of the penalty that applies to a step near the end. Three points outweigh it even at 2
// sigmas from their own mean.
constexpr double late_penalty_share = 0.7;
// The resolution of the grid of candidate means. Rounding costs a point under 0.01 of its score.
constexpr double cells_per_sigma = 4;
constexpr int window_cells = static_cast<int>(2 * outlier_sigmas * cells_per_sigma);
// These two bound the memory and the time, whatever the series.
constexpr double max_cells = 100'000;
constexpr int max_iterations = 8;

struct Noise {
  double sigma = 0;
  double outlier_share = 0;
};

/// The best segmentation of the points so far, among those whose last segment has the mean `level`
/// and starts at `begin`.
struct Path {
  double score = -1e300;
  std::size_t begin = 0;
  double level = 0;
};

/// The truncated Gaussian log likelihood, shifted so that an outlier scores 0.
double log_likelihood(double value, double level, double sigma) {
  const double distance = (value - level) / sigma;
  return std::max(max_log_likelihood - distance * distance / 2, 0.0);
}

/// A step just before the end has few points to support it, but there are also few positions at
/// which chance could produce such a step. So its penalty is lower.
void try_late_step(std::vector<Path>& best_up_to, const std::vector<double>& values, double sigma,
                   double penalty) {
  for (std::size_t count = min_segment_points; count < 2 * min_segment_points; ++count) {
    if (count + min_segment_points > values.size()) return;
    const std::size_t begin = values.size() - count;
    const std::vector<double> last(&values[begin], &values.back() + 1);
    Path path{best_up_to[begin].score - late_penalty_share * penalty, begin, mean(last)};
    for (const double value : last) path.score += log_likelihood(value, path.level, sigma);
    if (path.score > best_up_to.back().score) best_up_to.back() = path;
  }
}

/// One Viterbi step over a window of grid cells, for a point that lies `sigmas` above the first
/// cell. Each cell either continues its segment, or starts a new one from `step_score`. Returns the
/// highest score. This is the hot loop of `hiwater changes`, so it is branch-free.
double extend_paths(double* __restrict scores, double* __restrict begins, double step_score,
                    double step_begin, double sigmas) {
  for (int index = 0; index < window_cells; ++index) {
    const double distance = sigmas - index / cells_per_sigma;
    const double gain = max_log_likelihood - distance * distance / 2;
    const double score = scores[index];
    const double begin = begins[index];
    begins[index] = score < step_score ? step_begin : begin;
    scores[index] = (score < step_score ? step_score : score) + gain;
  }
  std::array<double, 4> top{};
  for (int index = 0; index < window_cells; index += 4) {
    top = {std::max(top[0], scores[index]), std::max(top[1], scores[index + 1]),
           std::max(top[2], scores[index + 2]), std::max(top[3], scores[index + 3])};
  }
  return std::max(std::max(top[0], top[1]), std::max(top[2], top[3]));
}

/// Maximises the log likelihood minus the penalties, by Viterbi's algorithm over a grid of means. A
/// point scores 0 in all but the few cells near it, so only those cells are updated.
std::vector<Segment> best_segmentation(const std::vector<double>& values, double sigma,
                                       double penalty) {
  const auto [lowest, highest] = std::minmax_element(values.begin(), values.end());
  const double cell = sigma / cells_per_sigma;
  const double origin = *lowest - outlier_sigmas * sigma;
  const auto cells = static_cast<std::size_t>((*highest - *lowest) / cell) + window_cells + 1;
  std::vector<double> scores(cells, Path().score);
  std::vector<double> begins(cells);
  std::vector<Path> best_up_to{{.score = 0}};
  best_up_to.reserve(values.size() + 1);
  for (std::size_t at = 0; at < values.size(); ++at) {
    Path best = best_up_to.back();
    const double after_a_step = std::max(best.score - penalty, 0.0);  // The first segment is free.
    const auto first = static_cast<std::size_t>((values[at] - *lowest) / cell) + 1;
    const double top = extend_paths(&scores[first], &begins[first], after_a_step,
                                    after_a_step > 0 ? double(at) : 0,
                                    (values[at] - origin - double(first) * cell) / sigma);
    if (top > best.score) {
      const auto index =
          std::size_t(std::find(&scores[first], &scores.back(), top) - scores.data());
      best = {top, std::size_t(begins[index]), origin + double(index) * cell};
    }
    best_up_to.push_back(best);
  }
  try_late_step(best_up_to, values, sigma, penalty);
  std::vector<Segment> segments;
  for (std::size_t end = values.size(); end > 0; end = segments.back().begin)
    segments.push_back({best_up_to[end].begin, end, best_up_to[end].level});
  std::reverse(segments.begin(), segments.end());
  return segments;
}

/// Replaces a segment's grid value with the exact mean of its points, without outliers.
void refine_mean(Segment& segment, const std::vector<double>& values, double sigma) {
  double sum = 0;
  double count = 0;
  for (std::size_t at = segment.begin; at < segment.end; ++at) {
    if (std::abs(values[at] - segment.value) > outlier_sigmas * sigma) continue;
    sum += values[at];
    ++count;
  }
  if (count > 0) segment.value = sum / count;
}

std::vector<Segment> penalised_segmentation(const std::vector<double>& values, const Noise& noise,
                                            const SegmentRules& rules) {
  // Where outliers are common, so are runs of them. So the penalty rises once outliers exceed 5% of
  // the points (log odds of 3).
  const double share = std::clamp(noise.outlier_share, 1e-9, 0.4);
  const double outlier_factor = std::max(1.0, 3 / std::log((1 - share) / share));
  std::vector<std::size_t> ends = rules.given_breakpoints;
  ends.push_back(values.size());
  std::vector<Segment> segments;
  std::size_t begin = 0;
  for (const std::size_t end : ends) {
    if (end <= begin) continue;
    const std::vector<double> part(&values[begin], &values[end - 1] + 1);
    for (Segment segment : best_segmentation(part, noise.sigma, step_penalty * outlier_factor)) {
      refine_mean(segment, part, noise.sigma);
      segments.push_back({begin + segment.begin, begin + segment.end, segment.value});
    }
    begin = end;
  }
  return segments;
}

/// Inflates a sigma that was estimated from few points, which may lie close together by chance and
/// make the next point look like an outlier. The factor is 2 for five points, and 1.1 for fifty.
double small_sample_factor(double count) { return 1 + 5 / count; }

Noise estimate_noise(const std::vector<Segment>& segments, const std::vector<double>& values,
                     double min_sigma) {
  std::vector<double> residuals;
  std::vector<double> sizes;
  for (const Segment& segment : segments) {
    for (std::size_t at = segment.begin; at < segment.end; ++at) {
      residuals.push_back(values[at] - segment.value);
      sizes.push_back(std::abs(residuals.back()));
    }
  }
  const auto count = static_cast<double>(values.size());
  const double outlier_limit = outlier_z_score * small_sample_factor(count) *
                               std::max(sigma_per_mad * median(std::move(sizes)), min_sigma);
  double outliers = 0;
  double squares = 0;
  double products = 0;
  double before = 0;
  for (const double residual : residuals) {
    const double clipped = std::clamp(residual, -outlier_limit, outlier_limit);
    const bool is_outlier = clipped != residual;
    outliers += is_outlier ? 1 : 0;
    squares += clipped * clipped;
    products += clipped * std::exchange(before, clipped);
  }
  const auto fitted = static_cast<double>(segments.size());
  // The AR(1) coefficient. Each fitted mean biases the estimate low by (1 + 3ρ) / n. Too low a
  // value raises false alarms, so a margin is added too. The cap keeps the inflation finite.
  const double autocorrelation = squares > 0 ? std::max(products / squares, 0.0) : 0;
  const double bias = (1 + 3 * autocorrelation) * fitted / count;
  const double margin = 1.5 * autocorrelation / std::sqrt(count) + 1.5 / count;
  const double correlation = std::min(autocorrelation + bias + margin, 0.9);
  const double variance = std::max(squares - outliers * outlier_limit * outlier_limit, 0.0) /
                          std::max(count - outliers - fitted, 1.0);
  return {std::max(std::sqrt(variance * (1 + correlation) / (1 - correlation)), min_sigma),
          outliers / count};
}

void merge_small_steps(std::vector<Segment>& segments, const SegmentRules& rules) {
  for (;;) {
    auto weakest = segments.end();
    double smallest = rules.min_step;
    for (auto segment = segments.begin() + 1; segment < segments.end(); ++segment) {
      const double step = std::abs(segment->value - segment[-1].value);
      if (step >= smallest || std::binary_search(rules.given_breakpoints.begin(),
                                                 rules.given_breakpoints.end(), segment->begin))
        continue;
      weakest = segment;
      smallest = step;
    }
    if (weakest == segments.end()) return;
    Segment& before = weakest[-1];
    before.value = std::lerp(before.value, weakest->value,
                             weakest->count() / (before.count() + weakest->count()));
    before.end = weakest->end;
    segments.erase(weakest);
  }
}

}  // namespace

Segmentation find_segments(const std::vector<double>& values, const SegmentRules& rules) {
  const auto [lowest, highest] = std::minmax_element(values.begin(), values.end());
  const double min_sigma = std::max({rules.min_step / (2 * outlier_sigmas),
                                     (*highest - *lowest) * cells_per_sigma / max_cells, 1e-6});
  Noise noise{std::max(
      sigma_of_differences(values) * small_sample_factor(static_cast<double>(values.size())),
      min_sigma)};
  // The segments and the noise estimate depend on each other, so iterate. Correlated noise first
  // looks like many steps, and shows up in the residuals as those steps are dropped.
  std::vector<Segment> segments = penalised_segmentation(values, noise, rules);
  for (int iteration = 0; iteration < max_iterations; ++iteration) {
    noise = estimate_noise(segments, values, min_sigma);

    const std::size_t before = segments.size();
    segments = penalised_segmentation(values, noise, rules);
    if (segments.size() == before) break;
  }
  merge_small_steps(segments, rules);
  return {std::move(segments), noise.sigma};
}

}  // namespace hiwater::stats
