#include "stats/segmentation.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "stats/summary.hpp"

namespace hiwater::stats {
namespace {

// A point supports the levels within this many deviations of it, and is a spike to all others.
constexpr double support_reach = 3;
constexpr double most_support = support_reach * support_reach / 2;  // A log likelihood ratio.
// More than two points can pay, and well under what three can.
constexpr double price_of_a_step = 9.2;
constexpr double late_discount = 0.7;
constexpr double cells_a_deviation = 4;
constexpr double most_cells = 100'000;
constexpr int most_rounds = 8;

struct Noise {
  double deviation = 0;
  double spike_share = 0;
};

/// The best way to cut the points so far, of those that end on one level.
struct Path {
  double score = -1e300;
  std::size_t begin = 0;
  double level = 0;
};

double support_of(double value, double level, double deviation) {
  const double distance = (value - level) / deviation;
  return std::max(most_support - distance * distance / 2, 0.0);
}

/// A step just before the end has few points to pay with, but also few places in which luck could
/// make one. So it comes cheaper.
void consider_a_late_step(std::vector<Path>& best_up_to, const std::vector<double>& values,
                          double deviation, double price) {
  for (std::size_t count = least_level_points; count < 2 * least_level_points; ++count) {
    if (count + least_level_points > values.size()) return;
    const std::size_t begin = values.size() - count;
    const std::vector<double> last(&values[begin], &values.back() + 1);
    Path path{best_up_to[begin].score - late_discount * price, begin, mean(last)};
    for (const double value : last) path.score += support_of(value, path.level, deviation);
    const bool all_agree = std::all_of(last.begin(), last.end(), [&](double value) {
      return support_of(value, path.level, deviation) > 0;
    });
    if (all_agree && path.score > best_up_to.back().score) best_up_to.back() = path;
  }
}

/// The cut with the most support, less the price of its steps: Viterbi's algorithm over a grid of
/// levels. A point adds to the few cells near it and takes from none, so the rest need no visit.
std::vector<Level> best_cut(const std::vector<double>& values, double deviation, double price) {
  const auto [lowest, highest] = std::minmax_element(values.begin(), values.end());
  const double cell = deviation / cells_a_deviation;
  const double origin = *lowest - support_reach * deviation;
  const auto window = static_cast<std::size_t>(2 * support_reach * cells_a_deviation);
  std::vector<Path> by_level(static_cast<std::size_t>((*highest - *lowest) / cell) + window + 1);
  std::vector<Path> best_up_to{{.score = 0}};
  best_up_to.reserve(values.size() + 1);
  for (std::size_t at = 0; at < values.size(); ++at) {
    Path best = best_up_to.back();
    const double after_a_step = std::max(best.score - price, 0.0);  // The first level is free.
    const auto first = static_cast<std::size_t>((values[at] - *lowest) / cell) + 1;
    for (std::size_t index = first; index < first + window; ++index) {
      Path& path = by_level[index];
      const double level = origin + static_cast<double>(index) * cell;
      if (path.score < after_a_step) path = {after_a_step, after_a_step > 0 ? at : 0, level};
      path.score += support_of(values[at], level, deviation);
      if (path.score > best.score) best = path;
    }
    best_up_to.push_back(best);
  }
  consider_a_late_step(best_up_to, values, deviation, price);
  std::vector<Level> levels;
  for (std::size_t end = values.size(); end > 0; end = levels.back().begin)
    levels.push_back({best_up_to[end].begin, end, best_up_to[end].level});
  std::reverse(levels.begin(), levels.end());
  return levels;
}

void move_off_the_grid(Level& level, const std::vector<double>& values, double deviation) {
  double sum = 0;
  double count = 0;
  for (std::size_t at = level.begin; at < level.end; ++at) {
    if (std::abs(values[at] - level.value) > support_reach * deviation) continue;
    sum += values[at];
    ++count;
  }
  if (count > 0) level.value = sum / count;
}

std::vector<Level> cut(const std::vector<double>& values, const Noise& noise,
                       const LevelRules& rules) {
  // Where spikes are common, so are runs of them; and a long series has more room for luck.
  const double share = std::clamp(noise.spike_share, 1e-9, 0.4);
  const double for_spikes = std::max(1.0, 3 / std::log((1 - share) / share));
  const double for_length = std::max(0.0, std::log(static_cast<double>(values.size()) / 200) / 2);
  std::vector<std::size_t> ends = rules.given_breaks;
  ends.push_back(values.size());
  std::vector<Level> levels;
  std::size_t begin = 0;
  for (const std::size_t end : ends) {
    if (end <= begin) continue;
    const std::vector<double> part(&values[begin], &values[end - 1] + 1);
    for (Level level : best_cut(part, noise.deviation, price_of_a_step * for_spikes + for_length)) {
      move_off_the_grid(level, part, noise.deviation);
      levels.push_back({begin + level.begin, begin + level.end, level.value});
    }
    begin = end;
  }
  return levels;
}

/// A few points may lie close together by chance, and make the next look like a spike.
double room_for_luck(double count) { return 1 + 5 / count; }

/// From the differences between neighbours, which steps hardly touch.
double first_guess_at_deviation(const std::vector<double>& values) {
  std::vector<double> sizes;
  for (std::size_t at = 1; at < values.size(); ++at)
    sizes.push_back(std::abs(values[at] - values[at - 1]));
  return sizes.empty() ? 0
                       : 1.0484 * room_for_luck(static_cast<double>(values.size())) *
                             median(std::move(sizes));
}

Noise noise_about(const std::vector<Level>& levels, const std::vector<double>& values,
                  double least_deviation) {
  std::vector<double> residuals;
  std::vector<double> sizes;
  for (const Level& level : levels) {
    for (std::size_t at = level.begin; at < level.end; ++at) {
      residuals.push_back(values[at] - level.value);
      sizes.push_back(std::abs(residuals.back()));
    }
  }
  const auto count = static_cast<double>(values.size());
  const double spike =
      3.5 * room_for_luck(count) * std::max(1.4826 * median(std::move(sizes)), least_deviation);
  double spikes = 0;
  double squares = 0;
  double products = 0;
  double before = 0;
  for (const double residual : residuals) {
    const double clipped = std::clamp(residual, -spike, spike);
    const bool is_spike = clipped != residual;
    spikes += is_spike ? 1 : 0;
    squares += clipped * clipped;
    products += clipped * std::exchange(before, clipped);
  }
  const auto fitted = static_cast<double>(levels.size());
  // Fitting levels hides some of the correlation, and too low a guess raises false alarms.
  const double seen = squares > 0 ? std::max(products / squares, 0.0) : 0;
  const double hidden = (1 + 3 * seen) * fitted / count;
  const double doubt = 1.5 * seen / std::sqrt(count) + 1.5 / count;
  const double correlation = std::min(seen + hidden + doubt, 0.9);
  const double variance =
      std::max(squares - spikes * spike * spike, 0.0) / std::max(count - spikes - fitted, 1.0);
  return {std::max(std::sqrt(variance * (1 + correlation) / (1 - correlation)), least_deviation),
          spikes / count};
}

void join_small_steps(std::vector<Level>& levels, const LevelRules& rules) {
  for (;;) {
    auto weakest = levels.end();
    double smallest = rules.least_step;
    for (auto level = levels.begin() + 1; level < levels.end(); ++level) {
      const double step = std::abs(level->value - level[-1].value);
      if (step >= smallest ||
          std::binary_search(rules.given_breaks.begin(), rules.given_breaks.end(), level->begin))
        continue;
      weakest = level;
      smallest = step;
    }
    if (weakest == levels.end()) return;
    Level& before = weakest[-1];
    before.value = std::lerp(before.value, weakest->value,
                             weakest->count() / (before.count() + weakest->count()));
    before.end = weakest->end;
    levels.erase(weakest);
  }
}

}  // namespace

Levels find_levels(const std::vector<double>& values, const LevelRules& rules) {
  const auto [lowest, highest] = std::minmax_element(values.begin(), values.end());
  const double least_deviation =
      std::max({rules.least_step / (2 * support_reach),
                (*highest - *lowest) * cells_a_deviation / most_cells, 1e-6});
  Noise noise{std::max(first_guess_at_deviation(values), least_deviation)};
  // Levels and noise each depend on the other. Correlated noise first looks like many steps, and
  // gives itself away as they go.
  std::vector<Level> levels = cut(values, noise, rules);
  for (int round = 0; round < most_rounds; ++round) {
    noise = noise_about(levels, values, least_deviation);

    const std::size_t before = levels.size();
    levels = cut(values, noise, rules);
    if (levels.size() == before) break;
  }
  join_small_steps(levels, rules);
  return {std::move(levels), noise.deviation};
}

}  // namespace hiwater::stats
