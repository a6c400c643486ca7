// Threads that do little but allocate and free small blocks.

#include <array>
#include <cstdint>
#include <cstdlib>
#include <thread>
#include <vector>

int main(int /*argc*/, char** argv) {
  const long calls = std::strtol(argv[1], nullptr, 10);
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([calls] {
      std::array<char*, 4096> live{};
      std::uint64_t random = 1;
      for (long call = 0; call < calls; ++call) {
        random = random * 6364136223846793005U + 1442695040888963407U;
        char*& block = live[random >> 52U];
        std::free(block);
        block = static_cast<char*>(std::malloc(16 + (random >> 32U) % 512));
        *block = 1;
      }
      for (char* block : live) std::free(block);
    });
  }
}
