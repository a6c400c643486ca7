#include "trace/inject/host/cpu_sampler.hpp"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <utility>

#include "base/mixing.hpp"
#include "base/nanoseconds.hpp"
#include "trace/inject/core/call_stack.hpp"
#include "trace/inject/core/frame_tree.hpp"
#include "trace/inject/core/guard.hpp"
#include "trace/inject/core/modules.hpp"
#include "trace/inject/host/spare_stack.hpp"

#ifdef __x86_64__
// The way back from a handler. Unwinders know it by these very instructions, and by its having no
// unwind table, which is why the byte before it is no function's.
extern "C" [[gnu::visibility("hidden")]] void hiwater_restore_rt();
asm(".pushsection .text\n nop\n hiwater_restore_rt: movq $15, %rax\n syscall\n .popsection");
#endif

namespace hiwater::inject {
namespace {

/// glibc keeps this one for cancelling threads, and lets no program catch, block or wait for it. So
/// no program can notice it, whatever it does with SIGPROF and the rest.
constexpr int sampling_signal = 32;

/// A share is as well known from a few hundred samples as it needs to be, so they grow rarer.
constexpr std::int64_t first_period = 10 * millisecond;
constexpr std::int64_t last_period = 40 * millisecond;
constexpr std::int64_t samples_before_slowing = 400;

/// The kernel puts a signal's frame, of up to 12 KiB, on the thread's own stack.
constexpr std::size_t least_stack_bytes = 64U << 10U;

using Handler = void(int, siginfo_t*, void*);

/// The kernel's `struct sigaction`, since glibc's function refuses that signal.
struct KernelAction {
  Handler* handler;
  unsigned long flags;
  void (*restorer)();
  std::uint64_t mask;
};

struct SampledThread {
  pid_t id;  // 0 while it has no timer.
  int timer;
  std::int64_t period;
  std::int64_t charged;
  trace::Offset last_stack;
};

trace::Control* sampling_control = nullptr;
pthread_key_t ending_key;
std::atomic<Handler*> cancelling_handler = nullptr;
constinit thread_local SampledThread sampled{};

std::int64_t take_uncharged() {
  const std::int64_t used = nanoseconds_on(CLOCK_THREAD_CPUTIME_ID);
  return used - std::exchange(sampled.charged, used);
}

void set_period(std::int64_t period, std::int64_t first_wait) {
  sampled.period = period;
  const itimerspec schedule{{0, period}, {0, first_wait}};
  ::syscall(SYS_timer_settime, sampled.timer, 0, &schedule, nullptr);
}

/// From a half to one and a half periods. Even waits can keep step with a program's loop, and so
/// meet the same lines again and again.
std::int64_t uneven_wait(std::int64_t period) {
  const std::uint64_t scrambled = mixed(mixed(0, sampled.charged), 0) >> 32U;
  return period / 2 + std::int64_t(scrambled) % period;
}

void take_a_sample(void* context) {
  const Guard guard;
  if (!guard) {
    sampling_control->own_cpu_nanoseconds += take_uncharged();
    return;
  }
  sampled.last_stack = capture_interrupted_stack(*static_cast<const ucontext_t*>(context));
  charge_cpu_time(sampled.last_stack, take_uncharged());
  if (sampling_control->samples_every_tick) return;
  const bool slows =
      sampled.period < last_period && sampled.charged > samples_before_slowing * sampled.period;
  const std::int64_t period = slows ? 2 * sampled.period : sampled.period;
  set_period(period, uneven_wait(period));
}

void on_signal(int signal, siginfo_t* details, void* context) {
  if (details->si_code == SI_TIMER) {
    if (sampled.id != 0) call_on_a_spare_stack(take_a_sample, context);
  } else if (Handler* handler = cancelling_handler) {
    // It may never return.
    ::syscall(SYS_rt_sigprocmask, SIG_SETMASK, &static_cast<ucontext_t*>(context)->uc_sigmask,
              nullptr, 8);
    handler(signal, details, context);
  }
}

bool install_handler() {
  KernelAction before{};
  if (::syscall(SYS_rt_sigaction, sampling_signal, nullptr, &before, 8) != 0) return false;
  if (before.handler == on_signal) return true;
  if ((before.flags & SA_SIGINFO) != 0) cancelling_handler = before.handler;
  KernelAction ours{on_signal, SA_SIGINFO | SA_RESTART | (before.flags & SA_ONSTACK)};
  ours.mask = UINT64_MAX;  // A SIGPROF of the same tick must find the program, and not us.
#ifdef __x86_64__
  constexpr unsigned long has_restorer = 0x04000000;
  ours.flags |= has_restorer;
  ours.restorer = hiwater_restore_rt;
#endif
  return ::syscall(SYS_rt_sigaction, sampling_signal, &ours, nullptr, 8) == 0;
}

/// The first sample comes at the kernel's next tick, so that a brief thread has one too.
void start_timer() {
  const Guard guard;
  const auto id = static_cast<pid_t>(::syscall(SYS_gettid));
  sigevent event{};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = sampling_signal;
  event._sigev_un._tid = id;
  sampled = {};
  if (::syscall(SYS_timer_create, sampling_control->cpu_clock, &event, &sampled.timer) != 0) return;
  take_uncharged();
  sampled.id = id;
  ::pthread_setspecific(ending_key, &sampled);
  set_period(sampling_control->samples_every_tick ? millisecond : first_period, millisecond / 4);
}

void on_thread_end(void* /*key's value*/) {
  charge_the_last_moments();
  if (std::exchange(sampled.id, 0) != 0) ::syscall(SYS_timer_delete, sampled.timer);
}

using Routine = void* (*)(void*);

/// What a new thread is to run. A `free` there would make glibc give the thread an arena.
struct ThreadStart {
  std::atomic<Routine> routine;  // Null in a place that is free.
  void* argument;
};

std::array<ThreadStart, 1024> thread_starts;

/// Null if too many threads are starting at once.
ThreadStart* take_place(Routine routine, void* argument) {
  for (ThreadStart& start : thread_starts) {
    if (Routine none = nullptr; !start.routine.compare_exchange_strong(none, routine)) continue;
    start.argument = argument;
    return &start;
  }
  return nullptr;
}

void* sampled_thread(void* place) {
  ThreadStart& start = *static_cast<ThreadStart*>(place);
  void* argument = start.argument;
  const Routine routine = start.routine.exchange(nullptr);
  start_timer();
  return routine(argument);
}

}  // namespace

void start_sampling_cpu_time(trace::Control& control) {
  if (control.cpu_clock == 0 || ::pthread_key_create(&ending_key, on_thread_end) != 0 ||
      !install_handler())
    return;
  sampling_control = &control;
  start_timer();
  ::pthread_atfork(nullptr, nullptr, [] {
    free_spare_stacks();
    start_timer();
  });
}

void charge_the_last_moments() {
  // A vfork child has its parent's variables.
  if (const Guard guard; guard && sampled.id == ::syscall(SYS_gettid))
    charge_cpu_time(sampled.last_stack, take_uncharged());
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
HIWATER_EXPORT int pthread_create(pthread_t* thread, const pthread_attr_t* attributes,
                                  void* (*routine)(void*), void* argument) noexcept {
  static constinit Next<int(pthread_t*, const pthread_attr_t*, void* (*)(void*), void*)> next(
      "pthread_create");
  std::size_t stack_bytes = least_stack_bytes;
  if (attributes) ::pthread_attr_getstacksize(attributes, &stack_bytes);
  ThreadStart* start = sampling_control && stack_bytes >= least_stack_bytes
                           ? take_place(routine, argument)
                           : nullptr;
  if (!start) return next(thread, attributes, routine, argument);
  const int error = next(thread, attributes, sampled_thread, start);
  if (error != 0) start->routine = nullptr;
  return error;
}

/// From release 2.34, glibc installs its handler at the first call.
HIWATER_EXPORT int pthread_cancel(pthread_t thread) {
  static constinit Next<int(pthread_t)> next("pthread_cancel");
  const int error = next(thread);
  if (sampling_control) install_handler();
  return error;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

}  // namespace hiwater::inject
