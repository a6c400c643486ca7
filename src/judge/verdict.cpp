#include "judge/verdict.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace hiwater {

namespace {

/// An estimate beyond this fraction of the interval's half width is too likely a regression to
/// pass.
constexpr double nearly_significant = 0.75;

/// Null if the verdict holds for any true values that the figures' bounds allow.
const char* why_bounds_cannot_tell(const Evidence& evidence, const Verdict& verdict) {
  const bool proves_rise = verdict.outcome == Outcome::worse && evidence.shift > 0;
  if (evidence.base_bounds.is_lower) return "the base is only a lower bound";
  if (evidence.new_bounds.is_lower && !proves_rise) return "the new figure is only a lower bound";
  if (evidence.base_bounds.is_upper && !evidence.new_bounds.is_upper && !proves_rise)
    return "the base is only an upper bound";
  if (evidence.new_bounds.is_upper && !evidence.base_bounds.is_upper &&
      (proves_rise || verdict.subject.higher_is_better()))
    return "the new figure is only an upper bound";
  return nullptr;
}

}  // namespace

LogScale::LogScale(const std::vector<double>& values) {
  if (std::all_of(values.begin(), values.end(), [](double value) { return value > 0; })) return;
  // Linear within 1% of the largest value, and like the logarithm beyond.
  for (const double value : values) linear_range_ = std::max(linear_range_, std::abs(value) / 100);
  if (linear_range_ == 0) linear_range_ = 1;
}

double LogScale::to(double value) const {
  return linear_range_ > 0 ? std::asinh(value / linear_range_) : std::log(value);
}

double LogScale::from(double scaled) const {
  return linear_range_ > 0 ? linear_range_ * std::sinh(scaled) : std::exp(scaled);
}

double LogScale::shifted(double value, double shift) const {
  return shift == 0 ? value : from(to(value) + shift);
}

const char* name_of(Outcome outcome) {
  return std::array{"worse", "changed", "better", "unsure", "same"}.at(
      static_cast<std::size_t>(outcome));
}

Outcome outcome_named(std::string_view name) {
  for (const Outcome outcome : {Outcome::worse, Outcome::changed, Outcome::better, Outcome::same}) {
    if (name == name_of(outcome)) return outcome;
  }
  return Outcome::unsure;
}

Outcome outcome_of_difference(const Subject& subject, bool has_risen) {
  const Preference& preference = subject.preference;
  const bool is_improvement = has_risen == subject.higher_is_better();
  if (preference.is_unknown || (is_improvement && preference.is_guessed)) return Outcome::changed;
  return is_improvement ? Outcome::better : Outcome::worse;
}

double Verdict::worsening() const {
  if (!base || (!ratio && value == *base)) return 0;
  const double rise = ratio ? *ratio - 1 : (value - *base) / std::abs(*base);
  if (subject.preference.is_unknown) return std::abs(rise);
  return subject.higher_is_better() ? -rise : rise;
}

bool Verdict::is_far_worse(double threshold) const {
  constexpr double sigmas = 4;
  const MetricTraits traits = subject.traits();
  return worsening() > std::max(threshold, sigmas * std::sqrt(2) * traits.noise) &&
         std::abs(value - base.value_or(0)) > std::max(traits.min_change, sigmas * traits.jitter);
}

Gate Verdict::gate() const {
  if (outcome == Outcome::worse) return Gate::failed;
  return outcome == Outcome::changed || may_be_worse ? Gate::unknown : Gate::passed;
}

Verdict decide(const Subject& subject, const Evidence& evidence, double threshold,
               double min_change) {
  const double base = evidence.base;
  Verdict verdict{.subject = subject,
                  .base = base,
                  .value = evidence.scale.shifted(base, evidence.shift),
                  .reason = evidence.remedy};
  // The estimate of a fall to 0 can overshoot slightly.
  if (verdict.value < 0 && verdict.value > -base / 100) verdict.value = 0;
  if (base > 0 || verdict.value == base) verdict.ratio = base > 0 ? verdict.value / base : 1;
  if (!evidence.interval) {
    verdict.may_be_worse = verdict.is_far_worse(threshold);
    return verdict;
  }

  const double low = evidence.scale.shifted(base, evidence.interval->low);
  const double high = evidence.scale.shifted(base, evidence.interval->high);
  if (base > 0) {
    verdict.low = verdict.value < 0 ? low / base : std::max(low / base, 0.0);
    verdict.high = std::max(high, verdict.value) / base;
  }
  const auto is_within = [&](double half_width) {
    return low >= base - half_width && high <= base + half_width;
  };
  const double allowed = threshold * std::abs(base);
  const bool is_large = std::abs(verdict.value - base) > std::max(allowed, min_change);
  if ((low > base || high < base) && is_large) {
    verdict.outcome = outcome_of_difference(subject, verdict.value > base);
  } else if (is_within(allowed) || (base == 0 && verdict.value == 0)) {
    verdict.outcome = Outcome::same;
  } else if (is_within(min_change)) {
    verdict.is_final = true;
    verdict.reason = fmt::format(
        "any difference is under {}, which is too little to tell; a larger input would settle it",
        format_quantity(min_change, subject.unit));
  } else if (is_large && verdict.worsening() > 0) {
    const double near_end = evidence.shift > 0 ? evidence.interval->low : evidence.interval->high;
    verdict.may_be_worse =
        std::abs(evidence.shift) > nearly_significant * std::abs(evidence.shift - near_end);
  }
  if (verdict.outcome != Outcome::unsure) verdict.reason.clear();
  if (const char* why = why_bounds_cannot_tell(evidence, verdict)) {
    // A fall to a lower bound may only mean that part of the work is no longer measured.
    const bool may_be_unmeasured = evidence.new_bounds.is_lower && !evidence.base_bounds.is_lower &&
                                   verdict.outcome == Outcome::better;
    verdict.may_be_worse = verdict.gate() != Gate::passed || may_be_unmeasured;
    verdict.outcome = Outcome::unsure;
    verdict.reason = fmt::format("{}; its record says why", why);
    verdict.low = verdict.high = std::nullopt;
    verdict.is_final = true;
  }
  return verdict;
}

std::string change_in(const Conditions& before, const Conditions& after) {
  std::vector<std::string> changes;
  const auto note = [&](const char* what, const std::string& old_text,
                        const std::string& new_text) {
    if (!old_text.empty() && !new_text.empty() && old_text != new_text)
      changes.push_back(fmt::format("the {} changed from {} to {}", what, old_text, new_text));
  };
  note("CPU", before.cpu, after.cpu);
  note("GPU", before.gpus, after.gpus);
  note("GPU driver", before.gpu_driver, after.gpu_driver);
  // GPU boost moves the clock rate by a step or two all the time, so 2% is tolerated.
  if (before.gpu_hertz > 0 && after.gpu_hertz > 0 &&
      std::abs(after.gpu_hertz / before.gpu_hertz - 1) > 0.02) {
    note("GPU clock rate", format_quantity(before.gpu_hertz, unit::hertz),
         format_quantity(after.gpu_hertz, unit::hertz));
  }
  return join(changes, ", and ");
}

void mark_confounded(Verdict& verdict, const Conditions& before, const Conditions& after) {
  // The memory that code needs does not depend on how fast its processors are.
  const auto relevant = [&](Conditions conditions) {
    if (verdict.subject.unit == unit::bytes)
      conditions = {{}, conditions.gpus, conditions.gpu_driver};
    return conditions;
  };
  const std::string change = change_in(relevant(before), relevant(after));
  if (change.empty() || verdict.outcome == Outcome::same) return;
  verdict.may_be_worse = verdict.gate() != Gate::passed;
  verdict.outcome = Outcome::unsure;
  verdict.reason = change + "; measure the base under the same conditions";
}

}  // namespace hiwater
