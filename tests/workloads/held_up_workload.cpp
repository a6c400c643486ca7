// Programs in which one thread loses its core inside hiwater's code, while the others go on.

#include <dlfcn.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <sys/resource.h>
#include <array>
#include <atomic>
#include <barrier>
#include <hiwater/phase.hpp>
#include <list>
#include <memory>
#include <thread>
#include <vector>

#include "named.hpp"

namespace {

enum class Place { nowhere, in_read, in_read_for_good, in_getrusage, after_unlock };

thread_local Place hold_up = Place::nowhere;
std::atomic<bool> was_held_up = false;
void* volatile kept;

/// Only the first thread to get there.
void pass(Place place) {
  if (hold_up != place || was_held_up.exchange(true)) return;
  ::usleep(10'000);
  if (place == Place::in_read_for_good) ::pause();
}

void* take(std::size_t bytes) {
  return ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE,
                -1, 0);
}

/// While the profiler reads the process's size, to see whether this is a peak.
void frees() {
  std::barrier all_full(4);
  std::vector<std::jthread> workers(4);
  for (std::jthread& worker : workers) {
    worker = std::jthread([&] {
      const std::vector<char> own(30 * mib, 1);  // @large
      std::list<std::array<char, 984>> small;
      while (small.size() < 26'000) small.emplace_back();  // @small
      all_full.arrive_and_wait();
      hold_up = Place::in_getrusage;
    });
  }
  workers.clear();
  require(was_held_up);
}

/// Just after the profiler has noted its failure.
void failures() {
  constexpr std::size_t too_much = std::size_t{1} << 60U;
  auto block = std::make_unique<std::vector<char>>(100 * mib, 1);  // @held
  ::usleep(200'000);
  const std::jthread first([] {
    hold_up = Place::after_unlock;
    kept = std::malloc(too_much);
    require(was_held_up);
  });
  while (!was_held_up) continue;
  kept = std::malloc(too_much);
  block.reset();
}

/// While the level is read at the start of its phase.
void phases() {
  { const hiwater::Phase first("first"); }
  ::munmap(take(200 * mib), 200 * mib);
  take(50 * mib);
  const std::jthread other([] {
    hold_up = Place::in_read;
    const hiwater::Phase work("work");
    require(was_held_up);
  });
  while (!was_held_up) continue;
  const hiwater::Phase work("work");
  ::usleep(50'000);
}

/// The same, and it never comes back. A wait for it at each boundary would take over half an hour.
void stuck() {
  std::thread([] {
    { const hiwater::Phase first("first"); }
    ::usleep(1000);
    hold_up = Place::in_read_for_good;
    const hiwater::Phase never("never");
  }).detach();
  while (!was_held_up) continue;
  for (int step = 0; step < 10'000; ++step) const hiwater::Phase work("work");
}

}  // namespace

extern "C" ssize_t read(int fd, void* buf, std::size_t nbytes) {
  pass(Place::in_read);
  pass(Place::in_read_for_good);
  return ::syscall(SYS_read, fd, buf, nbytes);
}

extern "C" int getrusage(__rusage_who_t who, rusage* usage) noexcept {
  pass(Place::in_getrusage);
  return static_cast<int>(::syscall(SYS_getrusage, who, usage));
}

extern "C" int pthread_mutex_unlock(pthread_mutex_t* mutex) {
  // Not guarded, since an allocator may call this before any constructor has run.
  static constinit std::atomic<void*> real = nullptr;
  if (!real) real = ::dlsym(RTLD_NEXT, "pthread_mutex_unlock");
  const int status = reinterpret_cast<int (*)(pthread_mutex_t*)>(real.load())(mutex);
  pass(Place::after_unlock);
  return status;
}

int main(int count, char** arguments) {
  return run_named(
      count, arguments,
      {{"frees", frees}, {"failures", failures}, {"phases", phases}, {"stuck", stuck}});
}
