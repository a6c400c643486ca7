#include "ops/versus/functions.hpp"

#include <fmt/format.h>

#include <deque>

#include "bench/benchmark_body.hpp"
#include "bench/interleaved_sampler.hpp"

namespace hiwater {

Comparison compare_bodies(const BodiesOptions& options) {
  const std::vector<std::string>& names = options.names;
  PairedRounds pairs(contrasts_of(names, {metric::time, metric::gpu_time, metric::host_growth,
                                          metric::gpu_growth, metric::allocator_peak}),
                     options.threshold);
  for (std::vector<Result> round : options.memory_rounds) {
    for (Result& result : round)
      std::erase_if(result.metrics, [](const Metric& one) { return one.unit != unit::bytes; });
    pairs.add(round);
  }
  pairs.stop_waiting_for_memory();

  const SamplingPlan plan{options.time_limit_seconds / static_cast<double>(names.size())};
  std::deque<TimedBody> timed;
  std::vector<Sampler*> samplers;
  samplers.reserve(names.size());
  for (const Body& body : options.bodies)
    samplers.push_back(
        &timed.emplace_back(body, options.stream ? &*options.stream : nullptr, plan).sampler());
  InterleavedSampler(samplers).take_until_settled(
      {[&](const std::vector<Result>& round) { pairs.add(round); },
       [&] { return pairs.has_enough_rounds(); }});

  Comparison comparison = pairs.comparison();
  std::erase_if(comparison.verdicts, is_negligible_memory);
  comparison.base = names.front();
  comparison.candidate =
      fmt::format("{} of {}", counted(pairs.rounds() - options.memory_rounds.size(), "round"),
                  join({names.begin() + 1, names.end()}, ", "));
  for (Verdict& verdict : comparison.verdicts) {
    if (verdict.subject.unit == unit::bytes && verdict.outcome == Outcome::unsure &&
        !verdict.is_final)
      verdict.reason = fmt::format("memory did not settle in {} of each",
                                   counted(options.memory_rounds.size(), "call"));
  }
  for (std::size_t index = 0; index < names.size(); ++index) {
    for (const Warning& warning : timed[index].result(MemoryMeasurement::skipped).warnings)
      comparison.notes.push_back(fmt::format("{}: {}", names[index], warning.text));
  }
  return comparison;
}

}  // namespace hiwater
