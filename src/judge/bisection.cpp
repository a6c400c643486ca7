#include "judge/bisection.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "stats/summary.hpp"

namespace hiwater {
namespace {

// Levels are fractions of the total shift. These constants are chosen, not fitted.

/// The standard deviation of a level due to a build's code layout, which reruns cannot average out.
constexpr double build_noise = 1.0 / 12;
constexpr double prior_of_two_steps = 0.2;
/// The likelihood is heavy-tailed (Student's t), so that one odd commit cannot outvote the rest.
constexpr double t_degrees_of_freedom = 8;

/// Builds cost more than runs, so a gap is not split until it is this likely to have a step.
constexpr double min_probability_to_build = 0.9;
constexpr double negligible_probability = 0.05;

struct CommitLevel {
  std::size_t commit;
  double level;
  double variance;
  double rerun_gain;  ///< The fraction of `variance` that one more run would remove.
};

double log_likelihood(const CommitLevel& observed, double level) {
  return -(t_degrees_of_freedom + 1) / 2 *
         std::log1p(std::pow(observed.level - level, 2) / observed.variance / t_degrees_of_freedom);
}

/// The mean, after clamping the values to 2.5 deviations about the median.
double winsorized_mean(std::vector<double> values, double deviation) {
  const double middle = stats::median(values);
  for (double& value : values)
    value = std::clamp(value, middle - 2.5 * deviation, middle + 2.5 * deviation);
  return stats::mean(values);
}

/// The level is 0 before gap `first`, `middle_level` up to gap `second`, and then 1.
struct Hypothesis {
  std::size_t first;
  std::size_t second;
  double middle_level;
  double weight = 0;

  /// `measured` indexes the measured commits. Gap n ends at measured commit n.
  double level_of(std::size_t measured) const {
    return measured < first ? 0 : measured < second ? middle_level : 1;
  }
};

/// Every hypothesis, with its posterior probability as its weight. One step has first == second.
std::vector<Hypothesis> weigh_hypotheses(const std::vector<CommitLevel>& levels) {
  const auto gap_prior = [&](std::size_t gap) {
    return double(levels[gap].commit - (gap > 0 ? levels[gap - 1].commit : 0)) /
           double(levels.back().commit);
  };
  std::vector<Hypothesis> all;
  for (std::size_t first = 0; first < levels.size(); ++first) {
    all.push_back({first, first, 1, (1 - prior_of_two_steps) * gap_prior(first)});
    for (std::size_t second = first + 1; second < levels.size(); ++second) {
      for (const double middle_level : {1.0 / 3, 0.5, 2.0 / 3})
        all.push_back({first, second, middle_level,
                       prior_of_two_steps * 2 / 3 * gap_prior(first) * gap_prior(second)});
    }
  }
  double total = 0;
  for (Hypothesis& hypothesis : all) {
    double log_sum = 0;
    for (std::size_t at = 0; at < levels.size(); ++at)
      log_sum += log_likelihood(levels[at], hypothesis.level_of(at));
    total += hypothesis.weight *= std::exp(log_sum);
  }
  for (Hypothesis& hypothesis : all) hypothesis.weight /= total;
  return all;
}

}  // namespace

Bisection::Bisection(std::size_t last_commit, const std::vector<double>& shifts)
    : last_(last_commit), shifts_{{last_commit, shifts}} {}

void Bisection::mark_out_of_resources(std::size_t commit) {
  stop_measuring(commit);
  if (commit == last_) return;
  shifts_[commit].clear();
  out_of_resources_.insert(commit);
}

void Bisection::mark_untestable(std::size_t commit) {
  stop_measuring(commit);
  if (!shifts_.contains(commit)) untestable_.insert(commit);
}

/// The standard deviation of one shift, from the mean absolute difference of successive shifts.
double Bisection::noise() const {
  std::vector<double> differences;
  for (const auto& [commit, shifts] : shifts_) {
    for (std::size_t at = 1; at < shifts.size(); ++at)
      differences.push_back(std::abs(shifts[at] - shifts[at - 1]));
  }
  if (differences.empty()) return 0;
  const double cap = 5 * stats::median(differences);
  for (double& difference : differences) difference = std::min(difference, cap);
  return stats::mean(differences) * std::sqrt(std::numbers::pi) / 2;
}

double Bisection::total_shift() const {
  return std::max(winsorized_mean(shifts_.at(last_), noise()), 1e-9);
}

Bisection::Posterior Bisection::posterior() const {
  const double deviation = noise();
  const double total = total_shift();
  const double run_variance = std::pow(deviation / total, 2);
  std::vector<CommitLevel> levels;
  for (const auto& [commit, shifts] : shifts_) {
    if (out_of_resources_.contains(commit)) {
      levels.push_back({commit, 1, std::pow(build_noise, 2), 0});
      continue;
    }
    const auto runs = static_cast<double>(shifts.size());
    const double variance = run_variance / runs + std::pow(build_noise, 2);
    // A commit that is better than the first is simply good, and one worse than the last is bad.
    levels.push_back({commit, std::clamp(winsorized_mean(shifts, deviation) / total, 0.0, 1.0),
                      variance, run_variance / runs / (runs + 1) / variance});
  }

  Posterior result;
  for (std::size_t at = 0; at < levels.size(); ++at)
    result.gaps.push_back({at > 0 ? levels[at - 1].commit : 0, levels[at].commit, 0});
  std::vector<std::pair<double, double>> moments(levels.size());
  for (const Hypothesis& hypothesis : weigh_hypotheses(levels)) {
    result.gaps[hypothesis.first].probability += hypothesis.weight;
    if (hypothesis.second != hypothesis.first)
      result.gaps[hypothesis.second].probability += hypothesis.weight;
    for (std::size_t at = 0; at < levels.size(); ++at) {
      moments[at].first += hypothesis.weight * hypothesis.level_of(at);
      moments[at].second += hypothesis.weight * std::pow(hypothesis.level_of(at), 2);
    }
  }
  for (std::size_t at = 0; at + 1 < levels.size(); ++at) {
    const double level_variance = moments[at].second - std::pow(moments[at].first, 2);
    const bool is_rerun_useless = finished_.contains(levels[at].commit) ||
                                  levels[at].variance < 1.25 * std::pow(build_noise, 2);
    if (!is_rerun_useless)
      result.expected_gain[levels[at].commit] = level_variance * levels[at].rerun_gain;
  }
  return result;
}

/// The middle of the gap's longest stretch that has no untestable commit.
std::optional<std::size_t> Bisection::commit_to_build_in(const Gap& gap) const {
  std::optional<std::size_t> best;
  std::size_t longest = 1;
  for (std::size_t start = gap.last_before; start < gap.first_after;) {
    const auto broken = untestable_.upper_bound(start);
    const std::size_t end =
        broken == untestable_.end() ? gap.first_after : std::min(*broken, gap.first_after);
    if (end - start > longest) best = (start + end) / 2;
    longest = std::max(longest, end - start);
    start = end;
  }
  return best;
}

std::optional<std::size_t> Bisection::next() const {
  Posterior current = posterior();
  // The last commit's shift scales every level, and an overestimate looks like a second step. So
  // that commit is rerun until its relative error is small, the more so if two steps seem likely.
  double steps = 0;
  for (const Gap& gap : current.gaps) steps += gap.probability;
  const std::size_t runs = shifts_.at(last_).size();
  const double error = noise() / std::sqrt(double(runs)) / total_shift();
  const bool is_undersampled = std::ranges::any_of(shifts_, [&](const auto& other) {
    return 2 * other.second.size() > runs && other.first != last_;
  });
  if (!finished_.contains(last_) && error > (steps < 1.3       ? 1.0 / 7
                                             : is_undersampled ? 1.0 / 28
                                                               : 1.0 / 14))
    return last_;

  std::ranges::stable_sort(current.gaps, std::greater(), &Gap::probability);
  const bool may_build = double(shifts_.size() + untestable_.size()) < 4 * std::log2(last_) + 12;
  const auto to_build = [&](double min_probability) -> std::optional<std::size_t> {
    for (const Gap& gap : current.gaps) {
      const auto commit = commit_to_build_in(gap);
      if (may_build && commit && gap.probability >= min_probability) return commit;
    }
    return std::nullopt;
  };
  if (const auto commit = to_build(min_probability_to_build)) return commit;
  const auto is_decided = [](const Gap& gap) {
    return gap.probability >= bisection_confidence || gap.probability <= negligible_probability;
  };
  if (std::ranges::all_of(current.gaps, is_decided)) return std::nullopt;
  const auto best = std::max_element(current.expected_gain.begin(), current.expected_gain.end(),
                                     [](auto& a, auto& b) { return a.second < b.second; });
  if (best != current.expected_gain.end() && best->second > 1e-7) return best->first;
  return to_build(1 - bisection_confidence);
}

std::vector<Bisection::Gap> Bisection::steps() const {
  std::vector<Gap> all = gaps();
  const double cutoff = std::min(std::ranges::max(all, {}, &Gap::probability).probability, 0.5);
  std::erase_if(all, [&](const Gap& gap) { return gap.probability < cutoff; });
  return all;
}

}  // namespace hiwater
