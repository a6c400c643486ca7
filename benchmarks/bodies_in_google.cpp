#include <benchmark/benchmark.h>

#include "bodies.hpp"

void steps(benchmark::State& state) {
  const auto count = state.range(0);
  std::uint64_t value = 1;
  for ([[maybe_unused]] auto turn : state) benchmark::DoNotOptimize(value = chain(value, count));
}
BENCHMARK(steps)->Arg(40)->Arg(4'000)->Arg(800'000);

void empty(benchmark::State& state) {
  for ([[maybe_unused]] auto turn : state) asm volatile("");
}
BENCHMARK(empty);
