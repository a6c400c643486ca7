#include "judge/quiet_series.hpp"

#include <algorithm>
#include <set>

#include "judge/suite.hpp"

namespace hiwater {
namespace {

// A quiet machine's times repeat to 0.4%. Sizes vary more, but have no long tail.
constexpr double max_sigma_with_spikes = 0.004;
constexpr double max_sigma_without_spikes = 0.02;
// Short plateaus up to this height (5%) are noise spikes. Larger jumps are steps.
constexpr double max_spike = 0.05;

/// Consecutive points that are equal but for noise.
struct Plateau {
  std::vector<double> points;

  double level() const { return stats::mean(points); }
};

std::vector<Plateau> plateaus_of(const stats::Row& row, double min_jump, double threshold) {
  // Segmentation finds the steps below `min_jump`, by averaging the points on each side.
  std::set<std::size_t> steps;
  for (const stats::Segment& segment : segments_of(row, threshold).segments)
    steps.insert(segment.begin);
  std::vector<Plateau> plateaus;
  for (std::size_t state = 0; state < row.size(); ++state) {
    if (!stats::is_present(row[state])) continue;
    if (plateaus.empty() ||
        (steps.contains(state) && plateaus.back().points.size() >= stats::min_segment_points) ||
        std::abs(row[state] - plateaus.back().points.back()) > min_jump)
      plateaus.emplace_back();
    plateaus.back().points.push_back(row[state]);
  }
  return plateaus;
}

}  // namespace

std::optional<SeriesModel> fit_quiet_series_model(const stats::Row& row, double newest,
                                                  const SeriesTraits& traits) {
  const std::vector<double> points = stats::present_values(row);
  std::vector<double> moves;
  for (std::size_t at = 1; at < points.size(); ++at)
    moves.push_back(std::abs(points[at] - points[at - 1]));
  // The median difference estimates sigma, unless most differences are steps: then leave those out.
  double sigma = stats::sigma_of_differences(points);
  std::erase_if(moves, [](double move) { return move > max_spike; });
  if (sigma > max_spike && moves.size() >= 3) sigma = stats::median(moves);
  if (sigma > (traits.has_spikes ? max_sigma_with_spikes : max_sigma_without_spikes))
    return std::nullopt;
  // A few points may lie close together by chance.
  const double min_jump =
      std::max(6 * sigma, points.size() < min_points_for_outliers ? max_spike : 0.005);
  const std::vector<Plateau> plateaus = plateaus_of(row, min_jump, traits.threshold);

  double squares = 0;
  double degrees_of_freedom = 0;
  double spike = 0;
  std::vector<std::size_t> lasting;
  for (std::size_t at = 0; at < plateaus.size(); ++at) {
    const std::vector<double>& values = plateaus[at].points;
    squares += values.size() > 1 ? stats::variance(values) * double(values.size() - 1) : 0;
    degrees_of_freedom += double(values.size() - 1);
    if (values.size() >= stats::min_segment_points) lasting.push_back(at);
    if (values.size() >= stats::min_segment_points || at == 0 || at + 1 == plateaus.size())
      continue;
    const double height = std::abs(plateaus[at].level() - plateaus[at + 1].level());
    if (height <= std::max(max_spike, 2 * traits.jitter)) spike = std::max(spike, height);
  }
  if (lasting.empty()) return std::nullopt;

  // An improvement becomes the base at once, unless it is one point that `newest` has undone.
  const Plateau* base = &plateaus[lasting.back()];
  const Plateau& last = plateaus.back();
  const bool is_improvement = (last.level() > base->level()) == traits.higher_is_better;
  if (is_improvement &&
      (last.points.size() > 1 ||
       std::abs(newest - base->level()) > std::max(min_jump, std::log1p(traits.threshold))))
    base = &last;

  SeriesModel model{.spike_allowance = 1.3 * spike};
  model.noise = {0, std::max(std::sqrt(squares / degrees_of_freedom), min_sigma),
                 degrees_of_freedom};
  model.level = {base->level(), model.noise.standard_error / std::sqrt(double(base->points.size())),
                 degrees_of_freedom};
  for (const Plateau* later = base + 1; later <= &last; ++later) {
    for (const double point : later->points) model.recent_offsets.push_back(point - base->level());
  }
  return model;
}

}  // namespace hiwater
