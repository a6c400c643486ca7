// Built without optimisation.

#include <hiwater/bench.hpp>

void body(hiwater::State& state) {
  state.run([] { return 1; });
}
HIWATER_BENCH(body).axis("chosen", {false});
HIWATER_BENCH(body).axis("chosen", {true}).only().iterations(3).hot().cold();
