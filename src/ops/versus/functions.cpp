#include "ops/versus/functions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <numeric>
#include <random>

#include "base/system/clock.hpp"
#include "bench/benchmark_body.hpp"
#include "bench/interleaved_sampler.hpp"
#include "stats/round_limits.hpp"

namespace hiwater {
namespace {

/// In each round every function is called once, in random order.
void add_memory_rounds(PairedRounds& pairs, const BodiesOptions& options) {
  const stats::RoundLimits limits{
      .time_limit_seconds = options.time_limit_seconds / 5, .min_rounds = 2, .early_rounds = 6};
  std::vector<std::size_t> order(options.memory_measurements.size());
  std::iota(order.begin(), order.end(), 0);
  std::mt19937 random{std::random_device()()};
  for (const Stopwatch clock;
       !limits.should_end(pairs.rounds(), clock.seconds(), [] { return true; });) {
    std::ranges::shuffle(order, random);
    std::vector<Result> round(order.size());
    for (const std::size_t index : order) {
      round[index] = options.memory_measurements[index]();
      std::erase_if(round[index].metrics,
                    [](const Metric& one) { return one.unit != unit::bytes; });
    }
    pairs.add(round);
  }
  pairs.stop_waiting_for_memory();
}

}  // namespace

Comparison compare_bodies(const BodiesOptions& options) {
  const std::vector<std::string>& names = options.names;
  PairedRounds pairs(contrasts_of(names, {metric::time, metric::gpu_time, metric::host_growth,
                                          metric::gpu_growth, metric::allocator_peak}),
                     options.threshold);
  const Stopwatch clock;
  add_memory_rounds(pairs, options);
  const std::size_t memory_rounds = pairs.rounds();

  const double seconds_left =
      std::max(options.time_limit_seconds - options.seconds_spent - clock.seconds(),
               options.time_limit_seconds / 2);
  const SamplingPlan plan{seconds_left / static_cast<double>(names.size())};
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
  comparison.candidate = fmt::format("{} of {}", counted(pairs.rounds() - memory_rounds, "round"),
                                     join({names.begin() + 1, names.end()}, ", "));
  for (Verdict& verdict : comparison.verdicts) {
    if (verdict.subject.unit == unit::bytes && verdict.outcome == Outcome::unsure &&
        !verdict.is_final)
      verdict.reason =
          fmt::format("memory did not settle in {} of each", counted(memory_rounds, "call"));
  }
  for (std::size_t index = 0; index < names.size(); ++index) {
    for (const Warning& warning : timed[index].result(MemoryMeasurement::skipped).warnings)
      comparison.notes.push_back(fmt::format("{}: {}", names[index], warning.text));
  }
  return comparison;
}

}  // namespace hiwater
