#include "bench/rounds.hpp"

#include <algorithm>

#include "bench/precision.hpp"
#include "record/metrics/repeats.hpp"
#include "stats/summary.hpp"

namespace hiwater {
namespace {

/// Each round counts as one sample. A noisy round takes more samples, so pooling the raw samples
/// would give it the most weight.
Metric pooled_metric(const Metric& model, const std::vector<Result>& rounds) {
  Repeats repeats;
  for (const Result& round : rounds) repeats.add({.figure = round.figure(model.name)});
  return repeats.applied_to(model);
}

Sampling pooled_sampling(const std::vector<Result>& rounds, const Metric& primary,
                         double span_seconds) {
  Sampling pooled{rounds.front().sampling.value().stopped};
  std::vector<double> precisions;
  std::size_t limited_by_drift = 0;
  for (const Result& round : rounds) {
    const Sampling& sampling = round.sampling.value();
    if (sampling.stopped == stopped::time_limit) pooled.stopped = sampling.stopped;
    pooled.iterations += sampling.iterations;
    pooled.throttled += sampling.throttled;
    if (sampling.precision) precisions.push_back(*sampling.precision);
    limited_by_drift += sampling.is_limited_by_drift ? 1 : 0;
  }
  if (precisions.empty()) {
    pooled.precision = sampling_error(primary.samples);
  } else {
    pooled.precision =
        precision_of_rounds(primary.samples, stats::median(precisions), span_seconds);
  }
  pooled.is_limited_by_drift = 2 * limited_by_drift >= rounds.size();
  return pooled;
}

}  // namespace

Result pooled_rounds(const std::vector<Result>& rounds, double span_seconds) {
  for (const Result& round : rounds) {
    if (round.status != Status::ok || rounds.size() == 1) return round;
  }
  Result pooled = rounds.front();
  for (Metric& metric : pooled.metrics) metric = pooled_metric(metric, rounds);
  for (const Result& round : rounds) {
    for (const Warning& warning : round.warnings) {
      if (std::ranges::count(pooled.warnings, warning.kind, &Warning::kind) == 0)
        pooled.warnings.push_back(warning);
    }
  }
  const char* primary =
      pooled.figure(metric::gpu_time).is_known() ? metric::gpu_time : metric::time;
  pooled.sampling = pooled_sampling(rounds, *find_metric(pooled.metrics, primary), span_seconds);
  return pooled;
}

}  // namespace hiwater
