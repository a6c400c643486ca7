#include "judge/prediction.hpp"

#include <algorithm>
#include <utility>

#include "judge/suite.hpp"

namespace hiwater {
namespace {

using stats::Row;

constexpr double least_deviation = 1e-4;
constexpr std::size_t least_points_to_know_a_spike = 8;

/// The last points may be the start of a level that is too young to be seen, and say nothing of
/// the noise.
void drop_young_level(Row& residuals, double far) {
  std::size_t dropped = 0;
  for (std::size_t left = residuals.size(); left > 0; --left) {
    double& residual = residuals[left - 1];
    if (!stats::is_present(residual)) continue;
    if (std::abs(residual) <= far || ++dropped == stats::least_level_points) return;
    residual = stats::absent;
  }
}

/// One spike is an accident, and is taken out. More are the series' nature. Returns its size, or 0.
double take_out_a_spike(Row& residuals, double far) {
  const auto size = [](double residual) {
    return stats::is_present(residual) ? std::abs(residual) : 0;
  };
  const auto largest = std::max_element(residuals.begin(), residuals.end(),
                                        [&](double a, double b) { return size(a) < size(b); });
  return size(*largest) > far ? std::abs(std::exchange(*largest, stats::absent)) : 0;
}

/// Each residual against the noise of the others, from which a spike is taken out in turn.
Row surprises_in(Row residuals, Row usual, double far, const stats::Estimate& noise) {
  const double second_spike = take_out_a_spike(usual, far);
  const double squares = noise.error * noise.error * noise.freedom - second_spike * second_spike;
  const double without_both = std::max(std::sqrt(std::max(squares, 0.0) / noise.freedom), far / 5);
  for (double& residual : residuals) {
    const bool is_one_of_both = second_spike > 0 && std::abs(residual) >= second_spike;
    residual = std::abs(residual) / (is_one_of_both ? without_both : noise.error);
  }
  return residuals;
}

}  // namespace

std::optional<Baseline> baseline_of(const Row& row, double threshold) {
  const std::size_t points = stats::present_in(row).size();
  if (points < least_history) return std::nullopt;
  const auto [levels, deviation] = levels_of(row, threshold);
  Baseline baseline;
  Row residuals = row;
  for (const stats::Level& level : levels) {
    for (std::size_t at = level.begin; at < level.end; ++at) residuals[at] -= level.value;
  }
  const double far = points < least_points_to_know_a_spike ? INFINITY : 3.5 * deviation;
  drop_young_level(residuals, far);
  Row usual = residuals;
  take_out_a_spike(usual, far);

  double squares = 0;
  double freedom = 0;
  double latest_count = 0;
  for (const stats::Level& level : levels) {
    const std::vector<double> own = points_within(usual, level.begin, level.end);
    if (own.size() < 2) continue;
    latest_count = static_cast<double>(own.size());
    baseline.level.value = level.value + stats::mean(own);
    squares += stats::variance(own) * (latest_count - 1);
    freedom += latest_count - 1;
  }
  if (freedom == 0) return std::nullopt;
  baseline.noise = {0, std::max(std::sqrt(squares / freedom), least_deviation), freedom};
  baseline.level = {baseline.level.value, baseline.noise.error / std::sqrt(latest_count), freedom};
  baseline.since = levels.back().begin;
  if (levels.size() > 1) baseline.step = levels.back().value - levels[levels.size() - 2].value;
  baseline.surprises = surprises_in(residuals, usual, far, baseline.noise);
  return baseline;
}

stats::Interval Departure::interval(double risk, double spike_bar) const {
  const double reach = shift.error * std::max(stats::t_critical(risk, shift.freedom), spike_bar);
  return {shift.value - reach, shift.value + reach};
}

std::optional<Departure> departure_of(Row row, double threshold) {
  const double newest = row.back();
  row.pop_back();
  auto baseline = stats::is_present(newest) ? baseline_of(row, threshold) : std::nullopt;
  if (!baseline) return std::nullopt;
  // Both errors come from one estimate of the noise, so their freedom does not add up.
  const stats::Estimate shift{newest - baseline->level.value,
                              std::hypot(baseline->noise.error, baseline->level.error),
                              baseline->noise.freedom};
  return Departure{std::move(*baseline), shift};
}

double spike_bar(const std::vector<const Departure*>& of_one_machine) {
  Row worst_by_state(of_one_machine.front()->from.surprises.size(), stats::absent);
  for (const Departure* departure : of_one_machine) {
    for (std::size_t at = 0; at < worst_by_state.size(); ++at)
      worst_by_state[at] = std::fmax(worst_by_state[at], departure->from.surprises[at]);
  }
  // Not the highest, which one accident would set for good.
  const std::vector<double> worst = stats::present_in(worst_by_state);
  const double one_in_ten = stats::quantile(worst, 0.9);
  const double if_normal =
      stats::t_critical(0.1 / static_cast<double>(of_one_machine.size()), stats::known_error);
  // Under a power law, one in 50 is as far beyond one in 10 as that is beyond one in 2.
  const double beyond = one_in_ten > 1.5 * if_normal ? one_in_ten / stats::median(worst) : 0;
  return one_in_ten * std::clamp(beyond, 1.3, 2.5);
}

}  // namespace hiwater
