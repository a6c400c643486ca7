// Programs whose memory is held by known lines. The tests find those by their marks.

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <barrier>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <list>
#include <map>
#include <string>
#include <thread>
#include <vector>

namespace {

constexpr std::size_t mib = 1 << 20;
constexpr int usable = PROT_READ | PROT_WRITE;
constexpr int private_pages = MAP_PRIVATE | MAP_ANONYMOUS;

void* volatile kept;

char* filled(void* block, std::size_t bytes) {
  kept = std::memset(block, 1, bytes);
  asm volatile("" ::: "memory");
  return static_cast<char*>(block);
}

void read_all(const volatile char* block, std::size_t bytes) {
  for (std::size_t at = 0; at < bytes; at += 4096) block[at];
}

void large_blocks() {
  filled(std::malloc(100 * mib), 100 * mib);                                // @malloc
  read_all(filled(std::calloc(1024, mib), 60 * mib), 400 * mib);            // @calloc
  filled(new char[500 * mib], 50 * mib);                                    // @new
  filled(std::aligned_alloc(4096, 40 * mib), 40 * mib);                     // @aligned
  filled(std::realloc(filled(std::malloc(mib), mib), 30 * mib), 30 * mib);  // @realloc
  void* block = nullptr;
  if (::posix_memalign(&block, 64, 20 * mib) == 0) filled(block, 20 * mib);  // @posix_memalign
}

void mappings() {
  char* cut = filled(::mmap(nullptr, 90 * mib, usable, private_pages, -1, 0), 90 * mib);  // @cut
  ::munmap(cut + 30 * mib, 30 * mib);
  char* given =
      filled(::mmap(nullptr, 80 * mib, usable, private_pages, -1, 0), 80 * mib);  // @given
  ::madvise(given, 40 * mib, MADV_DONTNEED);
  void* small = ::mmap(nullptr, mib, usable, private_pages, -1, 0);
  filled(::mremap(small, mib, 50 * mib, MREMAP_MAYMOVE), 50 * mib);  // @moved
  constexpr int shared_pages = MAP_SHARED | MAP_ANONYMOUS;
  filled(::mmap(nullptr, 30 * mib, usable, shared_pages, -1, 0), 30 * mib);       // @shared
  void* reserved = ::mmap(nullptr, 4096 * mib, PROT_NONE, private_pages, -1, 0);  // @reserved
  ::mprotect(reserved, 70 * mib, usable);
  filled(reserved, 70 * mib);
  const int file = ::open("data.bin", O_RDONLY);
  void* data = ::mmap(nullptr, 24 * mib, PROT_READ, MAP_SHARED, file, 0);  // @file
  read_all(static_cast<char*>(data), 24 * mib);
}

void vast_and_sparse() {
  constexpr std::size_t tebibyte = mib * mib;
  void* vast = ::mmap(nullptr, tebibyte, usable, private_pages | MAP_NORESERVE, -1, 0);  // @vast
  filled(static_cast<char*>(vast) + tebibyte / 3, 100 * mib);
  filled(std::malloc(50 * mib), 50 * mib);  // @beside_it
}

void main_thread_gone() {
  std::thread([main = ::pthread_self()] {
    ::pthread_join(main, nullptr);
    std::free(filled(std::malloc(100 * mib), 100 * mib));  // @orphaned
  }).detach();
  ::pthread_exit(nullptr);
}

void no_lines() {
  static std::array<char, 40 * mib> table;
  filled(table.data(), table.size());
  std::barrier all_full(9);
  for (int thread = 0; thread < 8; ++thread) {
    std::thread([&] {
      std::array<char, 4 * mib> on_stack;
      filled(on_stack.data(), on_stack.size());
      all_full.arrive_and_wait();
      ::pause();
    }).detach();
  }
  all_full.arrive_and_wait();
  ::_exit(0);
}

void spike() {
  filled(std::malloc(20 * mib), 20 * mib);               // @base
  std::free(filled(std::malloc(150 * mib), 150 * mib));  // @spike
}

void small_objects() {
  std::list<std::array<char, 88>> first;
  std::list<std::array<char, 24>> second;
  for (std::size_t count = 0; count < 2'500'000; ++count) {
    if (count % 5 < 2) first.emplace_back();  // @first
    second.emplace_back();                    // @second
  }
}

void threads() {
  std::barrier all_full(4);
  std::vector<std::jthread> workers(4);
  for (std::jthread& worker : workers) {
    worker = std::jthread([&] {
      const std::vector<char> own(30 * mib, 1);  // @large
      std::list<std::array<char, 984>> small;
      while (small.size() < 26'000) small.emplace_back();  // @small
      all_full.arrive_and_wait();
    });
  }
  workers.clear();
}

void fragmented() {
  std::vector<void*> blocks(50'000);
  for (void*& block : blocks) block = filled(std::malloc(4000), 4000);  // @pinning
  for (std::size_t at = 0; at < blocks.size(); at += 2) std::free(blocks[at]);
  filled(std::malloc(80 * mib), 80 * mib);  // @too_large_for_the_holes
}

void killed() {
  filled(std::malloc(50 * mib), 50 * mib);    // @before_the_kill
  filled(std::malloc(900 * mib), 200 * mib);  // @being_filled
  std::raise(SIGKILL);
}

void limit_memory() {
  const rlimit no_core{};
  const rlimit limit{600 * mib, 600 * mib};
  ::setrlimit(RLIMIT_CORE, &no_core);
  ::setrlimit(RLIMIT_AS, &limit);
}

void small_bad_alloc() {
  limit_memory();
  for (std::list<std::array<char, 88>> all;;) all.emplace_back();  // @endless
}

void bad_alloc() {
  limit_memory();
  filled(new char[100 * mib], 100 * mib);  // @held
  filled(new char[700 * mib], 700 * mib);  // @refused
}

/// Time passes by the step, so that a slow machine only stretches it.
void leak_beside_a_cache(bool leaks) {
  for (int step = 0; step < 200; ++step) {
    if (step < 80) filled(std::malloc(mib / 2), mib / 2);  // @cache
    if (leaks) filled(std::malloc(mib / 4), mib / 4);      // @leak
    char* passing = filled(std::malloc(4 * mib), 4 * mib);
    ::usleep(4000);
    std::free(passing);
  }
}

[[gnu::noinline]] void descend(int depth) {
  if (depth > 0) descend(depth - 1);
  if (depth == 0) filled(std::malloc(30 * mib), 30 * mib);  // @deep
  asm volatile("" ::: "memory");
}

/// Each path of bits is a stack of its own.
[[gnu::noinline]] void branch(unsigned bits) {
  if (bits == 1) filled(std::malloc(mib / 64), mib / 64);  // @many_stacks
  if (bits > 1 && bits % 2 == 0) branch(bits / 2);
  asm volatile("" ::: "memory");
  if (bits > 1 && bits % 2 == 1) branch(bits / 2);
  asm volatile("" ::: "memory");
}

void leak_by_many_stacks() {
  for (unsigned bits = 1U << 16U; bits < 1U << 17U; ++bits) {
    if (bits % 2 == 0) branch(bits);
    if (bits % 256 == 0) ::usleep(3000);
  }
}

void grown_in_forks() {
  void* inherited = filled(std::malloc(100 * mib), 100 * mib);  // @inherited
  std::array<int, 2> ends{};
  if (::pipe(ends.data()) != 0) std::abort();
  for (int count = 0; count < 4; ++count) {
    if (::fork() != 0) continue;
    kept = std::realloc(inherited, 101 * mib);
    ::close(ends[1]);
    ::sleep(1);
    ::_exit(0);
  }
  ::close(ends[1]);
  if (char byte = 0; ::read(ends[0], &byte, 1) == 0) filled(std::malloc(20 * mib), 20 * mib);
  while (::wait(nullptr) > 0) continue;
}

[[gnu::noinline]] void odd_frames(std::size_t bytes) {
  alignas(256) std::array<char, 256> aligned;
  filled(aligned.data(), aligned.size());
  filled(__builtin_alloca(bytes), bytes);
  std::raise(SIGUSR1);  // @raised
  asm volatile("" ::: "memory");
}

void odd_stacks() {
  descend(2000);
  struct sigaction action {};
  action.sa_handler = [](int) { filled(std::malloc(40 * mib), 40 * mib); };  // @in_handler
  ::sigaction(SIGUSR1, &action, nullptr);
  odd_frames(::getpid() % 100 + 100);  // @called
}

/// Each child goes on allocating, whatever the other threads were in the middle of.
void forks_among_threads() {
  std::atomic<bool> is_over = false;
  const auto churn = [] {
    for (std::size_t bytes = 16; bytes < 4 * mib; bytes *= 2) {
      std::free(filled(std::malloc(bytes), 1));
      ::munmap(::mmap(nullptr, bytes, usable, private_pages, -1, 0), bytes);
    }
  };
  std::vector<std::jthread> workers(3);
  for (std::jthread& worker : workers) {
    worker = std::jthread([&] {
      while (!is_over) churn();
    });
  }
  for (int count = 0; count < 100; ++count) {
    if (::fork() == 0) {
      churn();
      ::_exit(0);
    }
    if (int status = 0; ::wait(&status) < 0 || status != 0) std::abort();
  }
  is_over = true;
}

}  // namespace

int main(int /*argc*/, char** argv) {
  const std::map<std::string, void (*)()> programs{{"large-blocks", large_blocks},
                                                   {"mappings", mappings},
                                                   {"vast", vast_and_sparse},
                                                   {"main-thread-gone", main_thread_gone},
                                                   {"no-lines", no_lines},
                                                   {"spike", spike},
                                                   {"small-objects", small_objects},
                                                   {"threads", threads},
                                                   {"fragmented", fragmented},
                                                   {"killed", killed},
                                                   {"bad-alloc", bad_alloc},
                                                   {"small-bad-alloc", small_bad_alloc},
                                                   {"leak", [] { leak_beside_a_cache(true); }},
                                                   {"cache", [] { leak_beside_a_cache(false); }},
                                                   {"many-stacks", leak_by_many_stacks},
                                                   {"grown-in-forks", grown_in_forks},
                                                   {"odd-stacks", odd_stacks},
                                                   {"forks-among-threads", forks_among_threads}};
  programs.at(argv[1])();
}
