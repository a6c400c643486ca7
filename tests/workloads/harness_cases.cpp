// Cases on the host, for tests/library/test_harness.py.

#include <cstdio>
#include <cstring>
#include <hiwater/bench.hpp>
#include <stdexcept>
#include <thread>
#include <vector>

using hiwater::State;

void product(State& state) {
  state.run([] { return std::rand(); });
  state.items(state.param<int>("n"));
  state.bytes(8);
  state.metric("letters", static_cast<double>(state.param<std::string>("kind").size()), "",
               hiwater::Better::higher);
  state.metric("GFLOPS", 2);
}
HIWATER_BENCH(product).axis("n", {1, 1'000}).axis("kind", {"a", "bcd"}).iterations(100);

struct Noisy {
  Noisy() { std::puts("set up"); }
  ~Noisy() { std::puts("torn down"); }
};

void throws(State& state, Noisy&) {
  state.run([] { throw std::runtime_error("out of \x1b[2Jluck"); });
}
HIWATER_BENCH_WITH(Noisy, throws);

void counted(State& state) {
  int prepared = 0;
  int calls = 0;
  state.run_each([&] { ++prepared, std::this_thread::sleep_for(std::chrono::milliseconds(50)); },
                 [&] { ++calls; });
  state.metric("calls", calls);
  state.metric("prepared", prepared);
}
HIWATER_BENCH(counted).iterations(5).warmup(2);

void grows(State& state) {
  state.run([] { return std::vector<char>(std::size_t{20} << 20U, 1); });
}
HIWATER_BENCH(grows).iterations(3);

void vanishes(State& state) {
  state.run([] {});
}
HIWATER_BENCH(vanishes);

void skips_itself(State& state) { state.skip("not today"); }
HIWATER_BENCH(skips_itself);

void never_runs(State&) {}
HIWATER_BENCH(never_runs).skip("later");
HIWATER_BENCH(never_runs).axis("mistake", {true});
