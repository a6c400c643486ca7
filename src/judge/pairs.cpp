#include "judge/pairs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text/vocabulary.hpp"
#include "stats/confidence_sequence.hpp"

namespace hiwater {
namespace {

// Half of `family_alpha`: more rounds can make up for it here.
constexpr double paired_family_alpha = 0.01;

// Memory that so many rounds have not settled varies too much to wait for.
constexpr std::size_t most_rounds_for_memory = 40;
constexpr std::size_t rounds_for_a_plain_time = 8;

bool is_marked(const Figure& figure) {
  return figure.bounds().is_lower || figure.bounds().is_upper;
}

/// Sizes repeat, so two rounds that agree on a large difference settle it.
std::optional<stats::Interval> plain_difference(const Subject& subject,
                                                const std::vector<double>& shifts) {
  if (subject.unit != unit::bytes || shifts.size() < 2) return std::nullopt;
  const auto [lowest, highest] = std::ranges::minmax(shifts);
  const double margin = 0.05 + 4 * (highest - lowest);
  if (lowest < 2 * margin && highest > -2 * margin) return std::nullopt;
  return stats::Interval{lowest - margin, highest + margin};
}

// A stall of the machine can move a mean by this much: about 16%, as a logarithm.
constexpr double slack_of_mean = 0.15;

/// The ratio of the mean times, for a verdict on time that is sure.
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

/// Whether slow rounds undo more than half of the typical round's change, in logarithms.
bool mean_lags(const Verdict& verdict) {
  const auto mean = mean_ratio(verdict);
  if (!mean || !verdict.ratio || verdict.outcome == Outcome::same) return false;
  const double change = std::log(*verdict.ratio);
  const double undone = std::copysign(1.0, change) * (change - std::log(*mean));
  return undone > std::max(slack_of_mean, std::abs(change) / 2);
}

/// The ratio of the means, if it does not bear the verdict out.
std::optional<double> dissenting_mean(const Verdict& verdict) {
  const auto mean = mean_ratio(verdict);
  if (!mean) return std::nullopt;
  const bool dissents = std::abs(std::log(*mean)) < slack_of_mean
                            ? mean_lags(verdict)
                            : verdict.outcome != (*mean > 1 ? Outcome::worse : Outcome::better);
  return dissents ? mean : std::nullopt;
}

/// The verdict is of the typical round. Rare, slow work such as a rehash can outweigh that.
void heed_the_mean(Verdict& verdict, const std::vector<double>& shifts, double typical_shift) {
  const auto mean = dissenting_mean(verdict);
  if (!mean) return;
  const double way = *mean > verdict.ratio.value_or(1) ? 1 : -1;
  double largest = 0;
  for (const double shift : shifts) largest = std::max(largest, way * (shift - typical_shift));
  // Many small stalls can outnumber a few large spikes, so the largest are also counted alone.
  for (const double bar : {std::log(2), std::max(std::log(2), largest - std::log(4))}) {
    const auto spikes_towards = [&](double sign) {
      return std::ranges::count_if(
          shifts, [&](double shift) { return sign * (shift - typical_shift) > bar; });
    };
    // The machine's own stalls fall on both sides alike.
    const auto own = spikes_towards(way);
    const auto others = spikes_towards(-way);
    if (own < 2 || own <= 2 * others) continue;
    verdict.outcome = Outcome::unsure;
    verdict.is_final = verdict.is_final || own >= 12 + 4 * others;
    verdict.may_be_worse =
        *mean > std::exp(slack_of_mean) && (verdict.is_final || verdict.harm() > slack_of_mean);
    verdict.reason = fmt::format(
        "a few slow rounds make the mean change by {:+.0f}%; if that is the code's doing, repeat "
        "its work until every call has its share",
        100 * (*mean - 1));
  }
}

/// One run is enough to run out of memory, so a size that is the same in the typical round is not
/// the same if other rounds keep going far beyond all of the base's.
void heed_the_largest(Verdict& verdict, double threshold) {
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

void let_cpu_time_decide(Comparison& comparison) {
  const auto decides = [&](const Verdict& cpu) {
    const auto is_its_unsure_time = [&](const Verdict& time) {
      // The CPU time of a command that all but only waits is no measure of it.
      return time.subject.metric == metric::time && time.subject.name == cpu.subject.name &&
             time.outcome == Outcome::unsure && cpu.value >= time.value / 10;
    };
    return cpu.outcome == Outcome::worse &&
           std::ranges::any_of(comparison.verdicts, is_its_unsure_time);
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
    // Commands that share a core wait for each other, so their CPU time stands in for the clock.
    if (traits.name == metric::time && pairing == Pairing::together) continue;
    if (traits.is_paired || traits.name == metric::cpu_time) metrics.push_back(traits.name);
  }
  std::vector<Contrast> contrasts = contrasts_of(names, metrics);
  for (Contrast& contrast : contrasts)
    contrast.is_aside = contrast.subject.metric == metric::cpu_time && pairing == Pairing::in_turns;
  return contrasts;
}

bool is_of_no_memory(const Verdict& verdict) {
  const MetricTraits traits = verdict.subject.traits();
  const double least = std::max(traits.least_change, 2 * traits.jitter);
  return verdict.subject.unit == unit::bytes && verdict.base <= least && verdict.value <= least;
}

PairedRounds::PairedRounds(const std::vector<Contrast>& contrasts, double threshold,
                           std::size_t siblings)
    : threshold_(threshold), siblings_(siblings) {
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
      if (is_marked(base) || is_marked(candidate)) break;
    }
  }
}

Verdict PairedRounds::verdict_on(const Pairs& pairs, double alpha) const {
  // On a busy machine, the odd round has only a bound.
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
  evidence.interval = centre ? centre->interval : plain_difference(pairs.subject, shifts);
  evidence.remedy =
      fmt::format("too few rounds to settle it; give a longer {}", vocabulary().time_limit);
  // Each side may be off by its jitter in every round alike, which no number of rounds shows.
  const MetricTraits traits = pairs.subject.traits();
  Verdict verdict =
      decide(pairs.subject, evidence, threshold_, std::max(traits.least_change, 2 * traits.jitter));
  verdict.value = stats::median(figures.candidate);  // The ratio is of the pairs.
  for (std::size_t at = 0; at < shifts.size(); ++at)
    verdict.pairs.emplace_back(figures.base[at], figures.candidate[at]);
  heed_the_mean(verdict, shifts, evidence.shift);
  if (!figures.candidate_bounds.is_upper) heed_the_largest(verdict, threshold_);
  return verdict;
}

Comparison PairedRounds::comparison() const {
  Comparison comparison{.threshold = threshold_};
  const auto judged = std::count_if(pairs_.begin(), pairs_.end(), [](auto& pairs) {
    return !pairs.all.base.empty() && !pairs.is_aside;
  });
  const double alpha = paired_family_alpha / std::max(double(judged) * double(siblings_), 1.0);
  for (const Pairs& pairs : pairs_) {
    if (!pairs.all.base.empty())
      (pairs.is_aside ? comparison.asides : comparison.verdicts)
          .push_back(verdict_on(pairs, alpha));
  }
  return comparison;
}

bool PairedRounds::is_settled(bool stops_at_worse) {
  if (rounds_ < next_look_) return false;
  next_look_ = rounds_ * 33 / 32 + 1;
  const bool waits_for_memory = !is_memory_closed_ && rounds_ < most_rounds_for_memory;
  const std::vector<Verdict> verdicts = comparison().verdicts;
  if (stops_at_worse && rounds_ >= rounds_for_a_plain_time &&
      std::ranges::count(verdicts, Outcome::worse, &Verdict::outcome) > 0)
    return true;
  return !verdicts.empty() &&
         std::all_of(verdicts.begin(), verdicts.end(), [&](const Verdict& verdict) {
           // More rounds either thin out a lone slow one, or bring more like it.
           if (dissenting_mean(verdict) || mean_lags(verdict)) return false;
           return verdict.outcome != Outcome::unsure || verdict.is_final ||
                  (verdict.subject.unit == unit::bytes && !waits_for_memory);
         });
}

}  // namespace hiwater
