#include "stats/growth.hpp"

#include <algorithm>
#include <cmath>

namespace hiwater::stats {
namespace {

using Series = std::vector<Point>;

constexpr double warm_up_share = 0.25;

/// Interpolates between points, and is constant beyond them.
double level_at(const Series& series, double x) {
  const auto next = std::ranges::upper_bound(series, x, {}, &Point::x);
  if (next == series.begin() || next == series.end())
    return (next == series.end() ? series.back() : series.front()).y;
  const Point& before = *std::prev(next);
  return std::lerp(before.y, next->y, (x - before.x) / (next->x - before.x));
}

/// Drops the last rise of a series that rises and falls in cycles, since its fall is yet to come.
/// Returns whether there was one.
bool drop_unfinished_cycle(Series& series) {
  double largest_fall = 0;
  double highest = series.front().y;
  for (const Point& point : series) {
    highest = std::max(highest, point.y);
    largest_fall = std::max(largest_fall, highest - point.y);
  }
  std::size_t trough = 0;
  int cycles = 0;
  double longest_cycle = 0;
  highest = series.front().y;
  for (std::size_t at = 1; at < series.size(); ++at) {
    highest = std::max(highest, series[at].y);
    const bool is_still_falling = at + 1 < series.size() && series[at + 1].y < series[at].y;
    if (highest - series[at].y <= largest_fall / 2 || is_still_falling) continue;
    longest_cycle = std::max(longest_cycle, series[at].x - series[trough].x);
    highest = series[at].y;
    trough = at;
    ++cycles;
  }
  // Short cycles have few points each, so their heights are known less well.
  const double max_rise = (cycles > 1 ? 1.5 : 1.15) * largest_fall;
  if (trough == 0 || series.back().x - series[trough].x > 1.5 * longest_cycle ||
      series.back().y - series[trough].y > max_rise)
    return false;
  series.resize(trough + 1);
  return true;
}

/// A program may free what it has gathered just before it exits, as when `main` returns. That shows
/// as a fall in the last quarter, to below the floor that it had just before. The fall is dropped.
void drop_final_release(Series& series) {
  const double length = series.back().x - series.front().x;
  const auto first_at = [&](double x) {
    return std::ranges::lower_bound(series, x, {}, &Point::x);
  };
  const auto peak =
      std::ranges::max_element(first_at(series.back().x - length / 4), series.end(), {}, &Point::y);
  const double floor =
      std::ranges::min_element(first_at(peak->x - length / 12), peak + 1, {}, &Point::y)->y;
  if (series.back().y > floor) return;
  auto last = std::prev(series.end());
  while (last > peak && (last->y < floor || last->y < std::prev(last)->y)) --last;
  series.erase(std::next(last), series.end());
}

/// The lower envelope, from the last point at which it still had its first level.
Series life_of(Series series) {
  for (std::size_t at = series.size() - 1; at-- > 0;)
    series[at].y = std::min(series[at].y, series[at + 1].y);
  const auto first_rise = std::ranges::upper_bound(series, series.front().y, {}, &Point::y);
  series.erase(series.begin(), std::prev(first_rise));
  return series;
}

/// The rise of an envelope, apart from its steepest stretch of `step_length`.
double rise_without_largest_step(const Series& kept, double step_length) {
  double step = 0;
  for (const Point& point : kept)
    step = std::max(step, level_at(kept, point.x + step_length) - point.y);
  return kept.back().y - kept.front().y - step;
}

/// How many regular steps the envelope rises in, such as one in each epoch. It is 0 if the next
/// step is overdue at `end`.
std::size_t count_ongoing_steps(const Series& kept, double min_step, double step_length,
                                double end) {
  std::vector<double> starts;
  double last_rise = 0;
  for (std::size_t at = 1; at < kept.size(); ++at) {
    if (kept[at].y - kept[at - 1].y <= min_step) continue;
    if (starts.empty() || kept[at].x - last_rise > step_length) starts.push_back(kept[at].x);
    last_rise = kept[at].x;
  }
  if (starts.size() < 3) return 0;
  std::vector<double> gaps;
  for (std::size_t at = 1; at < starts.size(); ++at) gaps.push_back(starts[at] - starts[at - 1]);
  return end - last_rise <= 1.25 * median(gaps) ? starts.size() : 0;
}

/// Whether each quarter of the life rises by less than half as much as the one before. Such a
/// series has a bound, as does a cache that random keys fill. Logarithmic growth slows down less.
bool converges(const Series& kept, double end) {
  const auto rise_in = [&](int quarter) {
    return level_at(kept, std::lerp(kept.front().x, end, (quarter + 1) / 4.0)) -
           level_at(kept, std::lerp(kept.front().x, end, quarter / 4.0));
  };
  return rise_in(3) < rise_in(2) / 2 && rise_in(2) < rise_in(1) / 2 && rise_in(1) < rise_in(0) / 2;
}

/// The usual rise over an eighth of the life. As a median, it ignores one-off steps.
double usual_rise_per_eighth(const Series& kept, double end) {
  std::vector<double> rises;
  const auto level = [&](int eighth) {
    return level_at(kept, std::lerp(kept.front().x, end, eighth / 8.0));
  };
  for (int eighth = 2; eighth < 8; ++eighth) rises.push_back(level(eighth + 1) - level(eighth));
  return median(rises);
}

}  // namespace

Growth detect_growth(std::vector<Point> levels, const GrowthResolution& resolution) {
  using enum Growth::Verdict;
  if (levels.size() < 2) return {};
  const double start = levels.front().x;
  double end = levels.back().x;
  drop_final_release(levels);
  const double released_at = levels.back().x;
  if (drop_unfinished_cycle(levels)) end -= released_at - levels.back().x;
  const Series kept = life_of(std::move(levels));
  const double life = end - kept.front().x;
  const auto rise_in_last = [&](double share) {
    return kept.back().y - level_at(kept, end - share * life);
  };

  Growth growth{.settled_at = kept.front().x + warm_up_share * life, .ended_at = kept.back().x};
  const double min_rise = resolution.bytes;
  const double rise = rise_in_last(1 - warm_up_share);
  if (rise <= min_rise) return growth;
  const Series settled(std::ranges::lower_bound(kept, growth.settled_at, {}, &Point::x),
                       kept.end());
  if (rise_without_largest_step(settled, resolution.step_length) <= min_rise / 2) return growth;

  const double usual = usual_rise_per_eighth(kept, end);
  const std::size_t steps = count_ongoing_steps(kept, rise / 50, resolution.step_length, end);
  const bool is_stepping = steps > 0;
  const bool has_finished =
      rise_in_last(0.25) <= std::max(usual / 2, converges(kept, end) ? min_rise / 2 : min_rise / 4);
  if (has_finished && !is_stepping) return growth;
  const bool may_be_noise = rise_in_last(0.5) <= 3 * resolution.noise_bytes + min_rise / 2;
  if (may_be_noise && rise_in_last(0.5) <= 4 * min_rise) return growth;

  const Slope slope = theil_sen_slope(settled);
  growth.slope = slope.value;
  growth.bytes = std::min(std::max(slope.value * (kept.back().x - kept.front().x), rise),
                          kept.back().y - kept.front().y);
  const double run_in_lives = (end - start) / life;
  if (may_be_noise) {
    growth.doubt = "that may be sampling error";
  } else if (rise_in_last(0.25 * run_in_lives) >= 0.95 * rise_in_last(0.75 * run_in_lives)) {
    growth.doubt = "only in the last quarter of the run";
  } else if (steps == 3 && resolution.step_length > 0 &&
             rise_without_largest_step(kept, resolution.step_length) < 0.75 * rise_in_last(1)) {
    growth.doubt = "in only three steps";
  } else if (slope.interval.low <= 0) {
    growth.doubt = "too unevenly for a trend";
  } else if (!is_stepping && rise_in_last(0.125) < usual / 4) {
    growth.doubt = "stopped shortly before the end";
  }
  growth.verdict = *growth.doubt != '\0' ? unknown : growing;
  return growth;
}

}  // namespace hiwater::stats
