#include <hiwater/bench.hpp>

#include "bodies.hpp"

void steps(hiwater::State& state) {
  const auto count = state.param<std::int64_t>("n");
  std::uint64_t value = 1;
  state.run([&] { hiwater::keep(value = chain(value, count)); });
}
HIWATER_BENCH(steps).axis("n", {40, 4'000, 800'000});

void empty(hiwater::State& state) {
  state.run([] {});
}
HIWATER_BENCH(empty);
