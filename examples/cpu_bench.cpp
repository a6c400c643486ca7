#include <algorithm>
#include <hiwater/bench.hpp>
#include <numeric>
#include <random>
#include <vector>

std::vector<unsigned> shuffled(int count) {
  std::vector<unsigned> data(count);
  std::iota(data.begin(), data.end(), 0);
  std::shuffle(data.begin(), data.end(), std::mt19937(count));
  return data;
}

void sort_a_copy(hiwater::State& state) {
  const auto data = shuffled(state.param<int>("n"));
  state.items(static_cast<double>(data.size()));
  state.run([&] {
    auto copy = data;
    std::sort(copy.begin(), copy.end());
    hiwater::keep(copy);
  });
}
HIWATER_BENCH(sort_a_copy).axis("n", {1'000, 100'000});

void sum(hiwater::State& state) {
  const auto data = shuffled(100'000);
  state.bytes(static_cast<double>(data.size() * sizeof data[0]));
  state.run([&] { return std::accumulate(data.begin(), data.end(), 0U); });
}
HIWATER_BENCH(sum).hot().cold();
