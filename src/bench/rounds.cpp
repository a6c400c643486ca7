#include "bench/rounds.hpp"

#include <algorithm>

#include "bench/precision.hpp"
#include "record/metrics/repeats.hpp"
#include "stats/summary.hpp"

namespace hiwater {
namespace {

/// Each round weighs the same. A noisy one takes more samples, and would otherwise weigh most.
Metric pooled_metric(const Metric& model, const std::vector<Result>& rounds) {
  Repeats repeats;
  for (const Result& round : rounds) repeats.add({.figure = round.figure(model.name)});
  return repeats.applied_to(model);
}

Sampling pooled_sampling(const std::vector<Result>& rounds, const Metric& headline,
                         double span_seconds) {
  Sampling all{rounds.front().sampling.value().stopped};
  std::vector<double> precisions;
  std::size_t limited_by_drift = 0;
  for (const Result& round : rounds) {
    const Sampling& own = round.sampling.value();
    if (own.stopped == stopped::time_limit) all.stopped = own.stopped;
    all.iterations += own.iterations;
    all.throttled += own.throttled;
    if (own.precision) precisions.push_back(*own.precision);
    limited_by_drift += own.is_limited_by_drift ? 1 : 0;
  }
  if (precisions.empty()) {
    all.precision = sampling_error(headline.samples);
  } else {
    all.precision = precision_of_rounds(headline.samples, stats::median(precisions), span_seconds);
  }
  all.is_limited_by_drift = 2 * limited_by_drift >= rounds.size();
  return all;
}

}  // namespace

Result pooled_rounds(const std::vector<Result>& rounds, double span_seconds) {
  for (const Result& round : rounds) {
    if (round.status != Status::ok || rounds.size() == 1) return round;
  }
  Result all = rounds.front();
  for (Metric& metric : all.metrics) metric = pooled_metric(metric, rounds);
  for (const Result& round : rounds) {
    for (const Warning& warning : round.warnings) {
      const auto is_alike = [&](const Warning& kept) { return kept.kind == warning.kind; };
      if (std::none_of(all.warnings.begin(), all.warnings.end(), is_alike))
        all.warnings.push_back(warning);
    }
  }
  const char* headline = all.figure(metric::gpu_time).is_known() ? metric::gpu_time : metric::time;
  all.sampling = pooled_sampling(rounds, *find_metric(all.metrics, headline), span_seconds);
  return all;
}

}  // namespace hiwater
