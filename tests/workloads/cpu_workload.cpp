// Known shares of CPU time, and the things that sampling must leave alone.

#include <dlfcn.h>
#include <poll.h>
#include <pthread.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <ctime>
#include <thread>
#include <vector>

#include "named.hpp"

namespace {

double used_seconds() {
  timespec now{};
  ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return double(now.tv_sec) + double(now.tv_nsec) / 1e9;
}

/// The CPU clock is seldom read. On a busy core each reading may end the thread's turn, and it
/// would then miss the kernel's ticks, on which all CPU timers depend.
[[gnu::noinline]] void burn(double seconds) {
  using std::chrono::steady_clock;
  const double end = used_seconds() + seconds;
  while (seconds > 0) {
    const auto until = steady_clock::now() + std::chrono::duration<double>(seconds);
    while (steady_clock::now() < until) {
      for (int turn = 0; turn < 20'000; ++turn) asm volatile("");
    }
    seconds = end - used_seconds();
  }
}

void shares() {
  if (::fork() == 0) {
    burn(0.2);  // @fork
    ::_exit(0);
  }
  std::thread thread([] {
    sigset_t all;
    ::sigfillset(&all);
    ::pthread_sigmask(SIG_SETMASK, &all, nullptr);
    burn(0.6);  // @thread
  });
  burn(0.8);          // @first
  ::usleep(300'000);  // @asleep
  burn(0.4);          // @second
  thread.join();
  ::wait(nullptr);
}

void sleeps() {
  sigset_t none;
  ::sigemptyset(&none);
  const timespec moment{0, 1000};
  while (used_seconds() < 0.5) {
    require(::nanosleep(&moment, nullptr) == 0 && ::ppoll(nullptr, 0, &moment, &none) == 0);
  }
}

std::atomic<int> own_signals;

void own_timers() {
  for (int signal = 1; signal <= SIGRTMAX; ++signal) std::signal(signal, SIG_DFL);
  std::signal(SIGPROF, [](int) { ++own_signals; });
  const itimerval once{{}, {0, 100'000}};
  ::setitimer(ITIMER_PROF, &once, nullptr);
  burn(0.3);  // @timed
  require(own_signals == 1);

  sigset_t all;
  ::sigfillset(&all);
  ::sigprocmask(SIG_SETMASK, &all, nullptr);
  burn(0.05);
  const timespec at_once{};
  require(::sigtimedwait(&all, nullptr, &at_once) < 0);
}

void cancels() {
  struct Unwound {
    std::atomic<int>& count;
    ~Unwound() { ++count; }
  };
  static std::atomic<int> unwound;
  for (int round = 1; round <= 3; ++round) {
    pthread_t thread{};
    const auto work = [](void*) -> void* {
      const Unwound witness{unwound};
      for (;;) ::pause();
    };
    ::pthread_create(&thread, nullptr, work, nullptr);
    ::usleep(20'000);
    ::pthread_cancel(thread);
    ::pthread_join(thread, nullptr);
    require(unwound == round);
  }
  burn(0.3);  // @later
}

void loads_and_allocates() {
  std::vector<std::thread> threads(3);
  for (std::thread& thread : threads) {
    thread = std::thread([] {
      while (used_seconds() < 0.4) {
        void* library = ::dlopen("libz.so.1", RTLD_NOW);
        require(library != nullptr);
        std::thread([] { require(std::vector<char>(1U << 20U).back() == 0); }).join();
        ::dlclose(library);
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
}

}  // namespace

int main(int count, char** arguments) {
  return run_named(count, arguments,
                   {{"shares", shares},
                    {"sleeps", sleeps},
                    {"own-timers", own_timers},
                    {"cancels", cancels},
                    {"loads", loads_and_allocates}});
}
