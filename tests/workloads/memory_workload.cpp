// Process trees whose true peak is known by construction: `memory_workload NAME`.
// tests/support/workloads.py has each one's peak. Only libc is used, to stay near 1 MiB.

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <ctime>

#include "named.hpp"

namespace {

char* reserve(std::size_t mebibytes, int sharing = MAP_PRIVATE) {
  void* block = ::mmap(nullptr, mebibytes * mib, PROT_READ | PROT_WRITE,
                       sharing | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (block == MAP_FAILED) std::abort();
  return static_cast<char*>(block);
}

char* touch(char* block, std::size_t mebibytes) {
  volatile char* const pages = block;
  for (std::size_t at = 0; at < mebibytes * mib; at += 4096) pages[at] = 1;
  return block;
}

char* take(std::size_t mebibytes) { return touch(reserve(mebibytes), mebibytes); }
void spike(std::size_t mebibytes) { ::munmap(take(mebibytes), mebibytes * mib); }
void hold(unsigned milliseconds = 700) { ::usleep(1000 * milliseconds); }

void wait_for_children() {
  while (::wait(nullptr) > 0) continue;
}

template <class Work>
void in_child(Work work) {
  if (::fork() != 0) return;
  work();
  ::_exit(0);
}

/// The children all finish `work` before any of them starts to hold.
template <class Work>
void in_children_together(unsigned count, Work work, unsigned milliseconds = 700) {
  pthread_barrierattr_t between_processes;
  ::pthread_barrierattr_init(&between_processes);
  ::pthread_barrierattr_setpshared(&between_processes, PTHREAD_PROCESS_SHARED);
  auto* barrier = reinterpret_cast<pthread_barrier_t*>(reserve(1, MAP_SHARED));
  ::pthread_barrier_init(barrier, &between_processes, count);
  for (unsigned i = 0; i < count; ++i) {
    in_child([&] {
      work();
      ::pthread_barrier_wait(barrier);
      hold(milliseconds);
    });
  }
  wait_for_children();
}

void exec_self(const char* workload) { ::execl("/proc/self/exe", "child", workload, nullptr); }

template <class Work>
pthread_t in_thread(Work) {
  pthread_t thread{};
  ::pthread_create(
      &thread, nullptr, [](void*) -> void* { return Work()(), nullptr; }, nullptr);
  return thread;
}

void vfork_child() {
  take(300);
  if (::vfork() == 0) {  // NOLINT(bugprone-unsafe-functions)
    hold();
    ::_exit(0);
  }
}

void daemonised_grandchild() {
  std::array<int, 2> alive{};
  if (::pipe(alive.data()) != 0) std::abort();
  in_child([] {
    ::setsid();
    in_child([] { take(300), hold(); });
  });
  wait_for_children();
  ::close(alive[1]);
  take(20);
  char byte = 0;
  if (::read(alive[0], &byte, 1) != 0) std::abort();
}

void sequential_children_of_a_holder() {
  take(100);
  for (int i = 0; i < 3; ++i) {
    in_child([] { exec_self("take-200-and-exit"); });
    wait_for_children();
  }
}

void busy_rewriting_forks() {
  char* block = take(1024);
  in_children_together(
      4,
      [&] {
        touch(block, 256);
        for (const std::clock_t start = std::clock(); std::clock() - start < CLOCKS_PER_SEC / 2;)
          touch(block, 256);
      },
      0);
}

/// On disk, or wherever the current folder is.
int file_of(std::size_t mebibytes, int file = ::open(".", O_TMPFILE | O_RDWR, 0600)) {
  static std::array<char, 1U << 16U> block;
  for (std::size_t at = 0; at < mebibytes * mib; at += block.size())
    require(::write(file, block.data(), block.size()) == ssize_t{block.size()});
  return file;
}

char* map_and_read(int file, std::size_t mebibytes) {
  auto* block =
      static_cast<char*>(::mmap(nullptr, mebibytes * mib, PROT_READ, MAP_SHARED, file, 0));
  const volatile char* const pages = block;
  for (std::size_t at = 0; at < mebibytes * mib; at += 4096) pages[at];
  return block;
}

void child_maps_the_file_too() {
  const int file = file_of(300);
  map_and_read(file, 300);
  in_child([&] { hold(200), ::munmap(map_and_read(file, 300), 300 * mib), hold(200); });
  wait_for_children();
}

void map_over_and_over(int file, int times) {
  for (int i = 0; i < times; ++i) map_and_read(file, 200);
  hold();
}

void unmapped_memfds() {
  for (int i = 0; i < 10; ++i) {
    const int file = ::memfd_create("batch", 0);
    require(::ftruncate(file, 50 * mib) == 0);
    void* block = ::mmap(nullptr, 50 * mib, PROT_WRITE, MAP_SHARED, file, 0);
    ::munmap(touch(static_cast<char*>(block), 50), 50 * mib);
  }
  hold();
}

}  // namespace

int main(int argc, char** argv) {
  // clang-format off
  return run_named(argc, argv, {
    {"steady", [] { take(300), hold(); }},
    {"spike", [] { hold(), spike(300), hold(); }},
    {"take-200-and-exit", [] { take(200); }},
    {"spike-in-child", [] { in_child([] { spike(300); }), wait_for_children(); }},
    {"spike-in-child-of-holder", [] {
      take(100), in_child([] { exec_self("spike"); }), wait_for_children();
    }},
    {"concurrent", [] { in_children_together(4, [] { take(200); }); }},
    {"sequential", [] {
      for (int i = 0; i < 4; ++i) in_child([] { take(200); }), wait_for_children();
    }},
    {"sequential-of-holder", sequential_children_of_a_holder},
    {"idle-forks", [] { take(400), in_children_together(4, [] {}); }},
    {"rewriting-forks", [] {
      char* block = take(200);
      in_children_together(3, [&] { touch(block, 100); });
    }},
    {"forks-that-trade-what-they-inherit", [] {
      char* block = take(300);
      in_children_together(4, [&] { ::munmap(block, 300 * mib), take(75); }, 20);
    }},
    {"shared-mapping", [] {
      char* block = reserve(300, MAP_SHARED);
      in_children_together(4, [&] { touch(block, 300); });
    }},
    {"shared-mapping-in-parts", [] {
      char* block = reserve(300, MAP_SHARED);
      for (std::size_t i = 0; i < 3; ++i) in_child([&] { touch(block + i * 100 * mib, 100), hold(); });
      wait_for_children();
    }},
    {"reservation", [] { reserve(std::size_t{64} * 1024), take(50), hold(); }},
    {"forks-from-thread", [] {
      ::pthread_join(in_thread([] { in_children_together(2, [] { take(150); }); }), nullptr);
    }},
    {"main-thread-gone", [] {
      for (int i = 0; i < 2; ++i) {
        in_child([] { in_thread([] { take(150), hold(), ::_exit(0); }), ::pthread_exit(nullptr); });
      }
      wait_for_children();
    }},
    {"vfork", vfork_child},
    {"daemon", daemonised_grandchild},
    {"300-forks", [] { in_children_together(300, [] { take(2); }, 1000); }},
    {"1000-forks", [] { in_children_together(1000, [] { take(1); }, 1500); }},
    {"busy-rewriting-forks", busy_rewriting_forks},
    {"file-mapped-by-child-too", child_maps_the_file_too},
    {"file-mapped-thrice", [] { map_over_and_over(file_of(200), 3); }},
    {"memfd-mapped-four-times", [] { map_over_and_over(file_of(200, ::memfd_create("", 0)), 4); }},
    {"unmapped-memfds", unmapped_memfds},
    {"written-to-dev-shm", [] {
      file_of(500, ::open("/dev/shm", O_TMPFILE | O_RDWR, 0600)), hold();
    }},
    {"closed-rewriting-forks", [] {
      char* block = take(400);
      ::prctl(PR_SET_DUMPABLE, 0);
      in_children_together(2, [&] { touch(block, 200); });
    }},
  });
  // clang-format on
}
