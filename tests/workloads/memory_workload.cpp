// Process trees whose true peak is known by construction: `memory_workload NAME`.
// tests/support/workloads.py has each one's peak. Only libc is used, to stay near 1 MiB.

#include <pthread.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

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
void hold() { ::usleep(700'000); }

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
void in_children_together(unsigned count, Work work) {
  pthread_barrierattr_t between_processes;
  ::pthread_barrierattr_init(&between_processes);
  ::pthread_barrierattr_setpshared(&between_processes, PTHREAD_PROCESS_SHARED);
  auto* barrier = reinterpret_cast<pthread_barrier_t*>(reserve(1, MAP_SHARED));
  ::pthread_barrier_init(barrier, &between_processes, count);
  for (unsigned i = 0; i < count; ++i) {
    in_child([&] {
      work();
      ::pthread_barrier_wait(barrier);
      hold();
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
  if (::vfork() == 0) {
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
  });
  // clang-format on
}
