// ranges nvtx|own COUNT: prints the seconds that one range takes, each with a number in its name.

#include <nvtx3/nvToolsExt.h>

#include <array>
#include <charconv>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <hiwater/phase.hpp>
#include <string_view>

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const bool is_own = std::string_view(argv[1]) == "own";
  const long count = std::strtol(argv[2], nullptr, 10);
  std::array<char, 32> name{"step "};
  const auto start = std::chrono::steady_clock::now();
  for (long step = 0; step < count; ++step) {
    std::to_chars(name.data() + 5, name.data() + name.size() - 1, step);
    if (is_own) {
      const hiwater::Phase phase(name.data());
    } else {
      nvtxRangePushA(name.data());
      nvtxRangePop();
    }
  }
  const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
  std::printf("%g\n", took.count() / static_cast<double>(count));
}
