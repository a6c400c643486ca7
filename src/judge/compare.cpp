#include "judge/compare.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <unordered_map>

#include "judge/departure.hpp"

namespace hiwater {
namespace {

using stats::Estimate;

// What one side's figure may be off by, for reasons that its samples cannot show.
constexpr double between_processes = 0.04;  // Layout, placement and the rest, for a time.
constexpr double between_minutes = 0.01;    // Drift, where each sample is a process of its own.
constexpr double between_sizes = 0.0025;
constexpr double resident_jitter_bytes = 128 * kib;

constexpr std::size_t least_runs = 3;
constexpr double least_freedom_of_a_history = 7;

struct Side {
  Subject subject;
  std::string key;  // Of its series, on any machine.
  std::string setup;
  std::string place;
  Conditions conditions;
  bool samples_are_processes = false;
  std::vector<double> runs;
  std::vector<double> samples;
};

struct Sides {
  std::vector<Side> all;
  std::unordered_map<std::string, std::size_t> by_key;
  std::set<std::string> cases;
};

std::string key_of(const Subject& subject) {
  return subject.case_key() + Params::key_part(subject.metric) + subject.unit;
}

Sides sides_of(const std::vector<Record>& records, bool by_setup) {
  Sides sides;
  for (const Record& record : records) {
    const std::string setup = setup_key(record);
    for (const Result& result : record.results) {
      if (result.status != Status::ok) continue;
      const Metric* clock = find_metric(result.metrics, metric::gpu_clock);
      for (const Metric& metric : result.metrics) {
        const Subject subject{result.name, result.params, metric.name, metric.unit,
                              metric.higher_is_better};
        if (!metric.value || !is_judged(subject)) continue;
        sides.cases.insert((by_setup ? setup : "") + case_key(result));
        const std::string key = (by_setup ? setup : "") + key_of(subject);
        const auto [entry, is_new] = sides.by_key.try_emplace(key, sides.all.size());
        if (is_new) {
          sides.all.push_back(
              {subject,
               key,
               setup,
               place_of(record.machine, record.environment),
               {record.machine.cpu, devices_of(record, result), record.machine.gpu_driver,
                clock && clock->value ? clock->value.value() : 0},
               result.command || record.source == "hyperfine"});
        }
        Side& side = sides.all[entry->second];
        side.runs.push_back(metric.value.value());
        side.samples.insert(side.samples.end(), metric.samples.begin(), metric.samples.end());
      }
    }
  }
  return sides;
}

std::vector<double> scaled(std::vector<double> values, const LogScale& scale) {
  for (double& value : values) value = scale.to(value);
  return values;
}

/// The side's figure, as sure as its own samples make it.
Estimate by_samples(const Side& side, const LogScale& scale) {
  Estimate estimate{stats::median(scaled(side.runs, scale))};
  if (side.samples.size() < 2) return estimate;
  const std::vector<double> samples = scaled(side.samples, scale);
  const auto count = static_cast<double>(samples.size());
  // The figure is a median, which wanders a quarter more than a mean, and which spikes leave alone.
  const double deviation =
      samples.size() < 5 ? std::sqrt(stats::variance(samples)) : stats::spread(samples).deviation;
  return {estimate.value, 1.25 * deviation / std::sqrt(count), count - 1};
}

Estimate assumed_noise(const Side& side) {
  const Subject& subject = side.subject;
  const bool has_processes = side.samples_are_processes && side.samples.size() >= least_runs;
  if (subject.unit != unit::bytes) return {0, has_processes ? between_minutes : between_processes};
  const bool is_resident =
      subject.metric == metric::host_peak || subject.metric == metric::host_growth;
  const double size = std::max(side.runs.front(), 1.0 * mib);
  return {0, std::hypot(between_sizes,
                        is_resident && !has_processes ? resident_jitter_bytes / size : 0)};
}

class RunNoise {
 public:
  explicit RunNoise(const History& history) {
    for (const MachineHistory& machine : history) {
      const std::string setup = machine.key();
      for (const MetricSeries& series : machine.series)
        by_key_[setup + key_of(series.subject)] = &series;
    }
  }

  /// How far one run is from its level, if the history is long enough to say.
  std::optional<Estimate> of(const Side& side, const LogScale& scale, double threshold) const {
    const auto found = by_key_.find(side.setup + key_of(side.subject));
    if (found == by_key_.end()) return std::nullopt;
    stats::Row row;
    for (const SeriesPoint& point : found->second->points) row.push_back(scale.to(point.value));
    if (!std::all_of(row.begin(), row.end(), [](double value) { return std::isfinite(value); }))
      return std::nullopt;
    const auto baseline = baseline_of(row, threshold);
    if (!baseline || baseline->noise.freedom < least_freedom_of_a_history) return std::nullopt;
    return baseline->noise;
  }

 private:
  std::unordered_map<std::string, const MetricSeries*> by_key_;
};

Verdict verdict_between(const Side& base, const Side& candidate, const RunNoise& history,
                        double risk, double threshold) {
  std::vector<double> all;
  for (const auto* values : {&base.runs, &base.samples, &candidate.runs, &candidate.samples})
    all.insert(all.end(), values->begin(), values->end());
  const LogScale scale(all);
  Estimate from = by_samples(base, scale);
  Estimate shift = by_samples(candidate, scale) - from;
  std::string remedy =
      "it is within the noise between runs; `hiwater versus` can tell smaller changes";
  if (std::min(base.runs.size(), candidate.runs.size()) >= least_runs) {
    from = stats::estimate_mean(scaled(base.runs, scale));
    shift = stats::estimate_mean(scaled(candidate.runs, scale)) - from;
    remedy = "it is within the noise between runs; give more of them";
  } else if (const auto noise = history.of(candidate, scale, threshold)) {
    shift = {shift.value, std::sqrt(2) * noise->error, noise->freedom};
  } else {
    shift = shift + assumed_noise(base) + assumed_noise(candidate);
    if (!candidate.samples_are_processes || candidate.samples.size() < least_runs)
      remedy =
          "one process a side hides the noise between processes; give 3 runs of each, or use "
          "`hiwater versus`";
  }
  Verdict verdict = decide(
      base.subject, {scale, scale.from(from.value), shift.value, shift.interval(risk), remedy},
      threshold, least_difference(base.subject));
  verdict.place = candidate.place;
  excuse(verdict, change_in(base.conditions, candidate.conditions));
  return verdict;
}

/// What `these` have and `those` lack.
std::vector<LooseEnd> only_in(const Sides& these, const Sides& those, bool by_setup,
                              const char* of_a_metric) {
  std::vector<LooseEnd> ends;
  std::set<std::string> listed;
  for (const Side& side : these.all) {
    if (those.by_key.contains(side.key)) continue;
    const Subject& subject = side.subject;
    const std::string key = (by_setup ? side.setup : "") + subject.case_key();
    if (those.cases.contains(key)) {
      ends.push_back(
          {subject.name, subject.params, fmt::format(fmt::runtime(of_a_metric), subject.metric)});
    } else if (listed.insert(key).second) {
      ends.push_back({subject.name, subject.params});
    }
  }
  return ends;
}

bool has_several_setups(const std::vector<Record>& records) {
  return std::any_of(records.begin(), records.end(), [&](const Record& record) {
    return setup_key(record) != setup_key(records.front());
  });
}

}  // namespace

Comparison compare_records(const std::vector<Record>& base, const std::vector<Record>& candidate,
                           const History& history, double threshold) {
  const bool by_setup = has_several_setups(base) || has_several_setups(candidate);
  const Sides before = sides_of(base, by_setup);
  const Sides after = sides_of(candidate, by_setup);
  Comparison comparison{.threshold = threshold,
                        .appeared = only_in(after, before, by_setup, "it had no {} before"),
                        .vanished = only_in(before, after, by_setup, "it has no {} now")};
  for (const Record& record : candidate) comparison.list_failures_of(record);
  std::set<std::string> failed;
  for (const LooseEnd& end : comparison.failed) failed.insert(case_key({end.name, end.params}));
  std::erase_if(comparison.vanished, [&](const LooseEnd& end) {
    return failed.contains(case_key({end.name, end.params}));
  });

  std::vector<std::pair<const Side*, const Side*>> pairs;
  for (const Side& side : after.all) {
    const auto found = before.by_key.find(side.key);
    if (found != before.by_key.end()) pairs.emplace_back(&before.all[found->second], &side);
  }
  const RunNoise noise(history);
  for (const auto& [was, is] : pairs)
    comparison.verdicts.push_back(verdict_between(
        *was, *is, noise, answer_risk / static_cast<double>(pairs.size()), threshold));
  if (!pairs.empty() && pairs.front().first->place != pairs.front().second->place) {
    comparison.notes.push_back(fmt::format("the base ran on '{}', and the new results on '{}'",
                                           pairs.front().first->place,
                                           pairs.front().second->place));
  }
  return comparison;
}

}  // namespace hiwater
