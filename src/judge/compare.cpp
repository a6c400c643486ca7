#include "judge/compare.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "judge/cases.hpp"
#include "judge/prediction.hpp"
#include "record/metrics/repeats.hpp"

namespace hiwater {
namespace {

using stats::Estimate;

// The fewest runs from which a variance is estimated.
constexpr std::size_t min_runs = 3;
// With fewer, Student's t makes the interval too wide to be of use.
constexpr double min_degrees_of_freedom = 7;

/// All the measurements of one metric of one case, on the base or the new side.
struct Side {
  Subject subject;
  std::string key;  // Matches it with the other side.
  std::string setup;
  std::string place;
  Conditions conditions;
  bool samples_are_processes = false;
  Repeats repeats;

  bool has_many_processes() const {
    return samples_are_processes && repeats.was_sampled() && repeats.samples().size() >= min_runs;
  }
};

struct Sides {
  std::vector<Side> all;
  std::unordered_map<std::string, std::size_t> by_key;
  CaseSet cases;
};

Sides sides_of(const std::vector<Record>& records, bool by_setup, ChosenDirections& chosen) {
  Sides sides;
  for (const Record& record : records) {
    const std::string setup = setup_key(record);
    for_each_case(record, [&](const Result& result) {
      if (result.status != Status::ok) return;
      const Conditions conditions{record.machine.cpu, devices_of(record, result),
                                  record.machine.gpu_driver, gpu_hertz_of(result)};
      for (const Metric& metric : result.metrics) {
        Subject subject = subject_of(record.source, result, metric);
        chosen.apply_to(subject);
        if (!metric.figure.is_known() || !subject.is_judged()) continue;
        sides.cases.add(subject, by_setup ? setup : "");
        const std::string key = (by_setup ? setup : "") + subject.key();
        const auto [entry, is_new] = sides.by_key.try_emplace(key, sides.all.size());
        if (is_new) {
          sides.all.push_back({subject, key, setup, place_of(record.machine, record.environment),
                               conditions,
                               result.command || record.source.has_process_per_sample()});
        }
        sides.all[entry->second].repeats.add(metric);
      }
    });
  }
  return sides;
}

std::vector<double> scaled(std::vector<double> values, const LogScale& scale) {
  for (double& value : values) value = scale.to(value);
  return values;
}

/// The side's median, with the standard error that its own samples give.
Estimate estimate_from_samples(const Side& side, const LogScale& scale) {
  Estimate estimate{stats::median(scaled(side.repeats.runs(), scale))};
  if (!side.repeats.was_sampled() || side.repeats.samples().size() < 2) return estimate;
  const std::vector<double> samples = scaled(side.repeats.samples(), scale);
  const auto count = static_cast<double>(samples.size());
  // A median's standard error is √(π/2) = 1.25 times a mean's. A median ignores outliers, so sigma
  // comes from the MAD where there are enough samples.
  const double sigma =
      samples.size() < 5 ? std::sqrt(stats::variance(samples)) : stats::spread(samples).deviation;
  return {estimate.value, 1.25 * sigma / std::sqrt(count), count - 1};
}

/// The noise between processes, which the side's samples cannot show, from the metric catalogue.
Estimate assumed_noise(const Side& side) {
  const MetricTraits traits = side.subject.traits();
  if (side.has_many_processes()) return {0, traits.noise_of_many_processes};
  // Below 1 MiB the jitter would swamp any ratio, and the metric's minimum change guards instead.
  return {0, std::hypot(traits.noise,
                        traits.jitter / std::max(side.repeats.runs().front(), 1.0 * mib))};
}

class RunNoise {
 public:
  explicit RunNoise(const History& history) {
    for (const MachineHistory& machine : history) {
      const std::string setup = machine.key();
      for (const MetricSeries& series : machine.series)
        by_key_[setup + series.subject.key()] = &series;
    }
  }

  /// The standard deviation between runs, if the history is long enough to estimate it.
  std::optional<Estimate> of(const Side& side, const LogScale& scale, double threshold) const {
    const auto found = by_key_.find(side.setup + side.subject.key());
    if (found == by_key_.end()) return std::nullopt;
    stats::Row row;
    for (const SeriesPoint& point : found->second->points) {
      if (!point.bounds.is_lower) row.push_back(scale.to(point.value));
    }
    if (!std::all_of(row.begin(), row.end(), [](double value) { return std::isfinite(value); }))
      return std::nullopt;
    const auto noise = noise_of_series(row, threshold);
    return noise && noise->degrees_of_freedom >= min_degrees_of_freedom ? noise : std::nullopt;
  }

 private:
  std::unordered_map<std::string, const MetricSeries*> by_key_;
};

Verdict verdict_between(const Side& base, const Side& candidate, const RunNoise& history,
                        double alpha, double threshold) {
  std::vector<double> all;
  for (const auto* values : {&base.repeats.runs(), &base.repeats.samples(),
                             &candidate.repeats.runs(), &candidate.repeats.samples()})
    all.insert(all.end(), values->begin(), values->end());
  const LogScale scale(all);
  Estimate from = estimate_from_samples(base, scale);
  Estimate shift = estimate_from_samples(candidate, scale) - from;
  std::string remedy =
      "it is within the noise between runs; `hiwater versus` can tell smaller changes";
  if (std::min(base.repeats.runs().size(), candidate.repeats.runs().size()) >= min_runs) {
    from = stats::estimate_mean(scaled(base.repeats.runs(), scale));
    shift = stats::estimate_mean(scaled(candidate.repeats.runs(), scale)) - from;
    remedy = "it is within the noise between runs; give more of them";
  } else if (const auto noise = history.of(candidate, scale, threshold)) {
    shift = {shift.value, std::sqrt(2) * noise->standard_error, noise->degrees_of_freedom};
  } else {
    shift = shift + assumed_noise(base) + assumed_noise(candidate);
    if (!candidate.has_many_processes())
      remedy =
          "one process a side hides the noise between processes; give 3 runs of each, or use "
          "`hiwater versus`";
  }
  Verdict verdict =
      decide(candidate.subject,
             {scale, base.repeats.figure().bounds(), candidate.repeats.figure().bounds(),
              scale.from(from.value), shift.value, shift.interval(alpha), remedy},
             threshold, base.subject.traits().min_change);
  verdict.place = candidate.place;
  mark_confounded(verdict, base.conditions, candidate.conditions);
  return verdict;
}

/// Two files often cannot show their own noise. So where no verdict on a metric was decided, a
/// large enough rise in the estimates sets `may_be_worse`. Among many cases some are always a
/// little up, so the test is on the median case.
void flag_undecided_rises(Comparison& comparison) {
  constexpr double large_rise_for_one = 0.1;
  constexpr double large_rise_for_many = 0.05;
  std::unordered_map<std::string, std::vector<Verdict*>> by_metric;
  std::unordered_set<std::string> decided;
  for (Verdict& verdict : comparison.verdicts) {
    by_metric[verdict.subject.metric].push_back(&verdict);
    if (verdict.outcome != Outcome::unsure) decided.insert(verdict.subject.metric);
  }
  for (const auto& [metric, verdicts] : by_metric) {
    if (decided.contains(metric)) continue;
    std::vector<double> rises(verdicts.size());
    std::ranges::transform(verdicts, rises.begin(), &Verdict::worsening);
    const double large_rise =
        std::max(large_rise_for_many, large_rise_for_one / std::sqrt(double(rises.size())));
    const bool is_up = stats::median(rises) > (decided.empty() ? comparison.threshold : large_rise);
    const double min_rise = std::max(comparison.threshold, is_up             ? 0.0
                                                           : decided.empty() ? large_rise_for_one
                                                                             : HUGE_VAL);
    for (Verdict* verdict : verdicts) {
      if (!verdict->is_final && verdict->worsening() > min_rise) verdict->may_be_worse = true;
    }
  }
}

bool has_several_setups(const std::vector<Record>& records) {
  return std::any_of(records.begin(), records.end(), [&](const Record& record) {
    return setup_key(record) != setup_key(records.front());
  });
}

}  // namespace

Comparison compare_records(const std::vector<Record>& base, const std::vector<Record>& candidate,
                           const History& history, ChosenDirections& chosen, double threshold) {
  const bool by_setup = has_several_setups(base) || has_several_setups(candidate);
  const Sides before = sides_of(base, by_setup, chosen);
  const Sides after = sides_of(candidate, by_setup, chosen);
  Comparison comparison{.threshold = threshold};
  for (const Record& record : candidate) comparison.add_failures_of(record);
  comparison.detect_new_failures(base);
  after.cases.list_appeared(before.cases, comparison);
  before.cases.list_vanished(after.cases, comparison);
  explain_vanished_cases(comparison, candidate);

  std::vector<std::pair<const Side*, const Side*>> pairs;
  for (const Side& side : after.all) {
    const auto found = before.by_key.find(side.key);
    if (found != before.by_key.end()) pairs.emplace_back(&before.all[found->second], &side);
  }
  const RunNoise noise(history);
  for (const auto& [base_side, new_side] : pairs)
    comparison.verdicts.push_back(verdict_between(
        *base_side, *new_side, noise, family_alpha / static_cast<double>(pairs.size()), threshold));
  flag_undecided_rises(comparison);
  for (const Record& record : candidate)
    comparison.make_unrepresentative_verdicts_unsure(record.results);
  if (!pairs.empty() && pairs.front().first->place != pairs.front().second->place) {
    comparison.notes.push_back(fmt::format("the base ran on '{}', and the new results on '{}'",
                                           pairs.front().first->place,
                                           pairs.front().second->place));
  }
  return comparison;
}

}  // namespace hiwater
