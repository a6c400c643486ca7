#include <cstdio>
#include <hiwater/hiwater.hpp>
#include <numeric>
#include <vector>

long sum_of_first(std::size_t count) {
  std::vector<long> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return std::accumulate(numbers.begin(), numbers.end(), 0L);
}

int main() try {
  const auto run = hiwater::measure(sum_of_first, 10'000'000);
  std::printf("%ld in %.3f s, with %ld MiB\n", run.value, run.time, run.host_growth.value() >> 20);
  if (!run.gpu_peak) std::printf("GPU: %s\n", run.gpu_peak.why().detail.c_str());
} catch (const hiwater::Error& error) {  // value() throws for a figure that is unknown.
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
