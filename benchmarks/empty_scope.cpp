#include <hiwater/bench.hpp>
#include <hiwater/measure.hpp>

void empty_scope(hiwater::State& state) {
  state.run([] { return hiwater::measure([] {}).time; });
}
HIWATER_BENCH(empty_scope).iterations(20'000);
