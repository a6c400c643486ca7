#include "judge/pairs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "stats/sequential.hpp"

namespace hiwater {
namespace {

constexpr std::array compared_metrics{metric::time, metric::host_peak, metric::gpu_peak};
constexpr double risk_of_any_false_verdict = 0.01;
// The kernel counts resident pages in batches, and maps files around each fault.
constexpr double least_resident_difference = 256 * kib;
// Memory that so many rounds have not settled varies too much to wait for.
constexpr std::size_t most_rounds_for_memory = 40;

}  // namespace

PairedRounds::PairedRounds(std::vector<std::string> names, double threshold)
    : names_(std::move(names)), threshold_(threshold) {
  for (std::size_t command = 1; command < names_.size(); ++command) {
    for (const char* metric : compared_metrics) pairs_.push_back({{names_[command], {}, metric}});
  }
}

void PairedRounds::add(const std::vector<Result>& round) {
  ++rounds_;
  for (std::size_t i = 0; i < pairs_.size(); ++i) {
    Pairs& pairs = pairs_[i];
    const Metric* base = find_metric(round.front().metrics, pairs.subject.metric);
    const Metric* candidate =
        find_metric(round.at(1 + i / compared_metrics.size()).metrics, pairs.subject.metric);
    if (!base || !candidate || !base->value || !candidate->value) continue;
    pairs.subject.unit = base->unit;
    pairs.base.push_back(base->value.value());
    pairs.candidate.push_back(candidate->value.value());
  }
}

Verdict PairedRounds::verdict_on(const Pairs& pairs, double risk) const {
  std::vector<double> values = pairs.base;
  values.insert(values.end(), pairs.candidate.begin(), pairs.candidate.end());
  Evidence evidence{LogScale(values), stats::median(pairs.base)};
  std::vector<double> shifts;
  for (std::size_t i = 0; i < pairs.base.size(); ++i)
    shifts.push_back(evidence.scale.to(pairs.candidate[i]) - evidence.scale.to(pairs.base[i]));
  const auto centre = stats::running_centre(shifts, risk);
  evidence.shift = centre ? centre->value : stats::median(shifts);
  if (centre) evidence.interval = centre->interval;
  evidence.remedy =
      fmt::format("{} did not settle it; give a longer --time", counted(shifts.size(), "round"));
  const bool is_resident = pairs.subject.metric == metric::host_peak;
  return decide(pairs.subject, evidence, threshold_,
                is_resident ? least_resident_difference : least_difference(pairs.subject));
}

Comparison PairedRounds::comparison() const {
  Comparison comparison{.base = names_.front(), .threshold = threshold_};
  const auto measured =
      std::count_if(pairs_.begin(), pairs_.end(), [](auto& pairs) { return !pairs.base.empty(); });
  for (const Pairs& pairs : pairs_) {
    if (!pairs.base.empty())
      comparison.verdicts.push_back(
          verdict_on(pairs, risk_of_any_false_verdict / static_cast<double>(measured)));
  }
  return comparison;
}

bool PairedRounds::is_settled() const {
  const std::vector<Verdict> verdicts = comparison().verdicts;
  return !verdicts.empty() &&
         std::all_of(verdicts.begin(), verdicts.end(), [&](const Verdict& verdict) {
           return verdict.outcome != Outcome::unsure || verdict.is_too_fine ||
                  (verdict.subject.metric != metric::time && rounds_ >= most_rounds_for_memory);
         });
}

}  // namespace hiwater
