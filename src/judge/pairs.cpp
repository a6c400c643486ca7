#include "judge/pairs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text/vocabulary.hpp"
#include "stats/confidence_sequence.hpp"

namespace hiwater {
namespace {

// Half of `family_alpha`: a paired comparison can regain the lost power with more rounds.
constexpr double paired_family_alpha = 0.01;

// A size that is still unsure after this many rounds is too noisy to wait for.
constexpr std::size_t max_rounds_for_memory = 40;
constexpr std::size_t min_rounds_to_stop_at_worse = 8;

/// An interval for too few rounds. Sizes are repeatable, so two rounds can prove a large
/// difference.
std::optional<stats::Interval> large_size_difference(const Subject& subject,
                                                     const std::vector<double>& shifts) {
  if (subject.unit != unit::bytes || shifts.size() < 2) return std::nullopt;
  const auto [lowest, highest] = std::ranges::minmax(shifts);
  const double margin = 0.05 + 4 * (highest - lowest);
  if (lowest < 2 * margin && highest > -2 * margin) return std::nullopt;
  return stats::Interval{lowest - margin, highest + margin};
}

// A stall of the machine can move a mean by this much: about 16%, as a logarithm.
constexpr double mean_tolerance = 0.15;

/// The ratio of the mean times. Nothing for other units, or for an `unsure` verdict.
std::optional<double> mean_ratio(const Verdict& verdict) {
  double base = 0;
  double candidate = 0;
  for (const auto& [before, after] : verdict.pairs) {
    base += before;
    candidate += after;
  }
  if (verdict.subject.unit != unit::seconds || verdict.outcome == Outcome::unsure || base <= 0)
    return std::nullopt;
  return candidate / base;
}

/// Whether slow rounds cancel more than half of the typical round's log ratio.
bool mean_understates(const Verdict& verdict) {
  const auto mean = mean_ratio(verdict);
  if (!mean || !verdict.ratio || verdict.outcome == Outcome::same) return false;
  const double change = std::log(*verdict.ratio);
  const double undone = std::copysign(1.0, change) * (change - std::log(*mean));
  return undone > std::max(mean_tolerance, std::abs(change) / 2);
}

/// The ratio of the means, if it contradicts the verdict.
std::optional<double> contradicting_mean(const Verdict& verdict) {
  const auto mean = mean_ratio(verdict);
  if (!mean) return std::nullopt;
  const bool contradicts = std::abs(std::log(*mean)) < mean_tolerance
                               ? mean_understates(verdict)
                               : verdict.outcome != (*mean > 1 ? Outcome::worse : Outcome::better);
  return contradicts ? mean : std::nullopt;
}

/// The verdict describes the typical round, which rare slow work such as a rehash can outweigh.
/// Makes the verdict `unsure` if spikes on one side explain a contradicting mean.
void account_for_slow_rounds(Verdict& verdict, const std::vector<double>& shifts,
                             double typical_shift) {
  const auto mean = contradicting_mean(verdict);
  if (!mean) return;
  const double direction = *mean > verdict.ratio.value_or(1) ? 1 : -1;
  double largest = 0;
  for (const double shift : shifts)
    largest = std::max(largest, direction * (shift - typical_shift));
  // Many small stalls can outnumber a few large spikes, so the largest are also counted alone.
  for (const double cutoff : {std::log(2), std::max(std::log(2), largest - std::log(4))}) {
    const auto spikes_towards = [&](double sign) {
      return std::ranges::count_if(
          shifts, [&](double shift) { return sign * (shift - typical_shift) > cutoff; });
    };
    // Stalls of the machine hit both sides alike, so only one-sided spikes count.
    const auto spikes = spikes_towards(direction);
    const auto opposite_spikes = spikes_towards(-direction);
    if (spikes < 2 || spikes <= 2 * opposite_spikes) continue;
    verdict.outcome = Outcome::unsure;
    verdict.is_final = verdict.is_final || spikes >= 12 + 4 * opposite_spikes;
    verdict.may_be_worse = *mean > std::exp(mean_tolerance) &&
                           (verdict.is_final || verdict.worsening() > mean_tolerance);
    verdict.reason = fmt::format(
        "a few slow rounds make the mean change by {:+.0f}%; if that is the code's doing, repeat "
        "its work until every call has its share",
        100 * (*mean - 1));
  }
}

/// One run is enough to run out of memory. So a size cannot pass on its typical round if two or
/// more runs are far above the base's largest.
void account_for_memory_spikes(Verdict& verdict, double threshold) {
  if (verdict.subject.unit != unit::bytes || verdict.outcome == Outcome::worse ||
      verdict.subject.higher_is_better())
    return;
  Verdict against_largest{.subject = verdict.subject};
  for (const auto& [base, candidate] : verdict.pairs)
    against_largest.base = std::max(base, against_largest.base.value_or(base));
  const auto far_beyond = std::ranges::count_if(verdict.pairs, [&](const auto& pair) {
    against_largest.value = pair.second;
    return against_largest.is_far_worse(std::max(threshold, 0.5));
  });
  if (far_beyond < 2) return;
  verdict.outcome = Outcome::unsure;
  verdict.may_be_worse = true;
  verdict.reason =
      fmt::format("{} took far more than any of the base's", counted(far_beyond, "run"));
}

}  // namespace

void promote_cpu_time_regressions(Comparison& comparison) {
  const auto decides = [&](const Verdict& cpu) {
    const auto is_unsure_wall_time = [&](const Verdict& time) {
      // CPU time is no proxy for a command that waits for over 90% of its time.
      return time.subject.metric == metric::time && time.subject.name == cpu.subject.name &&
             time.outcome == Outcome::unsure && cpu.value >= time.value / 10;
    };
    return cpu.outcome == Outcome::worse &&
           std::ranges::any_of(comparison.verdicts, is_unsure_wall_time);
  };
  for (Verdict& aside : std::exchange(comparison.asides, {}))
    (decides(aside) ? comparison.verdicts : comparison.asides).push_back(std::move(aside));
}

std::vector<Contrast> contrasts_of(const std::vector<std::string>& names,
                                   const std::vector<std::string_view>& metrics) {
  std::vector<Contrast> contrasts;
  for (std::size_t variant = 1; variant < names.size(); ++variant) {
    for (const std::string_view metric : metrics) {
      contrasts.push_back(
          {variant,
           {names[variant], {}, std::string(metric), std::string(find_traits(metric)->unit)}});
    }
  }
  return contrasts;
}

std::vector<Contrast> contrasts_of_commands(const std::vector<std::string>& names,
                                            Pairing pairing) {
  std::vector<std::string_view> metrics;
  for (const MetricTraits& traits : metric_catalogue()) {
    // Commands that share a core wait for each other, so CPU time replaces wall time.
    if (traits.name == metric::time && pairing == Pairing::together) continue;
    if (traits.is_paired || traits.name == metric::cpu_time) metrics.push_back(traits.name);
  }
  std::vector<Contrast> contrasts = contrasts_of(names, metrics);
  for (Contrast& contrast : contrasts)
    contrast.is_aside = contrast.subject.metric == metric::cpu_time && pairing == Pairing::in_turns;
  return contrasts;
}

bool is_negligible_memory(const Verdict& verdict) {
  const MetricTraits traits = verdict.subject.traits();
  const double negligible = std::max(traits.min_change, 2 * traits.jitter);
  return verdict.subject.unit == unit::bytes && verdict.base <= negligible &&
         verdict.value <= negligible;
}

PairedRounds::PairedRounds(const std::vector<Contrast>& contrasts, double threshold,
                           std::size_t family_size)
    : threshold_(threshold), family_size_(family_size) {
  for (const Contrast& contrast : contrasts) pairs_.push_back({contrast});
}

void PairedRounds::add(const std::vector<Result>& round) {
  ++rounds_;
  for (Pairs& pairs : pairs_) {
    const Figure& base = round.front().figure(pairs.subject.metric);
    const Figure& candidate = round.at(pairs.variant).figure(pairs.subject.metric);
    if (!base.is_known() || !candidate.is_known()) continue;
    for (Pairs::Figures* figures : {&pairs.all, &pairs.exact}) {
      figures->base.push_back(base.face_value());
      figures->candidate.push_back(candidate.face_value());
      figures->base_bounds |= base.bounds();
      figures->candidate_bounds |= candidate.bounds();
      if (!base.exact() || !candidate.exact()) break;
    }
  }
}

Verdict PairedRounds::verdict_on(const Pairs& pairs, double alpha) const {
  // On a busy machine an occasional round has only a bound. Drop those if most rounds are exact.
  const Pairs::Figures& figures =
      2 * pairs.exact.base.size() > pairs.all.base.size() ? pairs.exact : pairs.all;
  std::vector<double> values = figures.base;
  values.insert(values.end(), figures.candidate.begin(), figures.candidate.end());
  Evidence evidence{LogScale(values), figures.base_bounds, figures.candidate_bounds,
                    stats::median(figures.base)};
  std::vector<double> shifts;
  shifts.reserve(figures.base.size());
  for (std::size_t i = 0; i < figures.base.size(); ++i)
    shifts.push_back(evidence.scale.to(figures.candidate[i]) - evidence.scale.to(figures.base[i]));
  const auto centre = stats::confidence_sequence(shifts, alpha);
  evidence.shift = centre ? centre->value : stats::median(shifts);
  evidence.interval = centre ? centre->interval : large_size_difference(pairs.subject, shifts);
  evidence.remedy =
      fmt::format("too few rounds to settle it; give a longer {}", vocabulary().time_limit);
  // Jitter can bias a side alike in every round, so more rounds cannot average it out.
  const MetricTraits traits = pairs.subject.traits();
  Verdict verdict =
      decide(pairs.subject, evidence, threshold_, std::max(traits.min_change, 2 * traits.jitter));
  verdict.value = stats::median(figures.candidate);  // `ratio` stays the paired one.
  for (std::size_t at = 0; at < shifts.size(); ++at)
    verdict.pairs.emplace_back(figures.base[at], figures.candidate[at]);
  account_for_slow_rounds(verdict, shifts, evidence.shift);
  if (!figures.candidate_bounds.is_upper) account_for_memory_spikes(verdict, threshold_);
  return verdict;
}

Comparison PairedRounds::comparison() const {
  Comparison comparison{.threshold = threshold_};
  const auto judged = std::count_if(pairs_.begin(), pairs_.end(), [](auto& pairs) {
    return !pairs.all.base.empty() && !pairs.is_aside;
  });
  const double alpha = paired_family_alpha / std::max(double(judged) * double(family_size_), 1.0);
  for (const Pairs& pairs : pairs_) {
    if (!pairs.all.base.empty())
      (pairs.is_aside ? comparison.asides : comparison.verdicts)
          .push_back(verdict_on(pairs, alpha));
  }
  return comparison;
}

bool PairedRounds::has_enough_rounds(bool stops_at_worse) {
  if (rounds_ < next_evaluation_) return false;
  next_evaluation_ = rounds_ * 33 / 32 + 1;
  const bool waits_for_memory = !is_memory_done_ && rounds_ < max_rounds_for_memory;
  const std::vector<Verdict> verdicts = comparison().verdicts;
  if (stops_at_worse && rounds_ >= min_rounds_to_stop_at_worse &&
      std::ranges::count(verdicts, Outcome::worse, &Verdict::outcome) > 0)
    return true;
  return !verdicts.empty() &&
         std::all_of(verdicts.begin(), verdicts.end(), [&](const Verdict& verdict) {
           // More rounds will either dilute a lone slow round, or show that slow rounds recur.
           if (contradicting_mean(verdict) || mean_understates(verdict)) return false;
           return verdict.outcome != Outcome::unsure || verdict.is_final ||
                  (verdict.subject.unit == unit::bytes && !waits_for_memory);
         });
}

}  // namespace hiwater
