// `scripted_tree STEP...`: processes that take turns at steps such as "2 take 40", which has
// process 2 take 40 MiB. tests/support/random_trees.py writes the steps, and knows what they add up
// to.

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdio>

#include "named.hpp"

namespace {

// Descriptors, which outlive an exec.
constexpr int turns = 50;
constexpr int file = 51;
constexpr int memory_file = 52;
constexpr std::size_t largest = 64 * mib;

struct Block {
  char* start;
  std::size_t size;
};

Block map(std::size_t size, int flags = MAP_PRIVATE | MAP_ANONYMOUS, int descriptor = -1) {
  void* start = ::mmap(nullptr, size, PROT_READ | PROT_WRITE, flags, descriptor, 0);
  require(start != MAP_FAILED);
  return {static_cast<char*>(start), size};
}

Block written(Block block) {
  for (std::size_t at = 0; at < block.size; at += 4096)
    static_cast<volatile char*>(block.start)[at] = 1;
  return block;
}

void read_through(Block block) {
  for (std::size_t at = 0; at < block.size; at += 4096)
    static_cast<volatile char*>(block.start)[at];
}

void let_go(Block block) { ::munmap(block.start, block.size); }

void open_files() {
  require(::dup2(::memfd_create("turns", 0), turns) >= 0 && ::ftruncate(turns, 4096) == 0);
  require(::dup2(::memfd_create("", 0), memory_file) >= 0 &&
          ::ftruncate(memory_file, largest) == 0);
  require(::dup2(::open(".", O_TMPFILE | O_RDWR, 0600), file) >= 0 &&
          ::ftruncate(file, largest) == 0);
}

}  // namespace

int main(int argc, char** argv) {
  const bool is_first = ::fcntl(turns, F_GETFD) < 0;
  if (is_first) open_files();
  auto& done = *reinterpret_cast<std::atomic<int>*>(map(4096, MAP_SHARED, turns).start);
  int me = is_first ? 0 : int(std::strtol(argv[1 + done++], nullptr, 10));
  std::array<Block, 64> blocks{};
  std::size_t held = 0;

  for (int step = 0; (step = done) < argc - 1;) {
    int who = 0;
    std::array<char, 16> word{};
    std::size_t number = 0;
    // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion)
    require(std::sscanf(argv[1 + step], "%d %15s %zu", &who, word.data(), &number) == 3);
    if (who != me) {
      ::usleep(500);
      continue;
    }
    const std::string_view verb = word.data();
    const std::size_t size = number * mib;
    if (verb == "take") blocks.at(held++) = written(map(size));
    if (verb == "free") let_go(blocks.at(--held));
    if (verb == "spike") let_go(written(map(size)));
    if (verb == "rewrite") written({blocks.at(held - 1).start, size});
    if (verb == "share") written(map(size, MAP_SHARED, memory_file));
    if (verb == "read") read_through(map(size, MAP_SHARED, file));
    if (verb == "pause") ::usleep(static_cast<unsigned>(1000 * number));
    if (verb == "wait") ::wait(nullptr);
    if (verb == "exec") ::execv("/proc/self/exe", argv);
    if (verb == "fork" && ::fork() == 0) {
      me = static_cast<int>(number);
      continue;
    }
    ++done;
    if (verb == "exit") return 0;
  }
  while (::wait(nullptr) > 0) continue;
}
