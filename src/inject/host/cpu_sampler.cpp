#include "inject/host/cpu_sampler.hpp"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <utility>

#include "base/hash/mixing.hpp"
#include "base/system/nanoseconds.hpp"
#include "inject/core/call_stack.hpp"
#include "inject/core/frame_tree.hpp"
#include "inject/core/guard.hpp"
#include "inject/core/modules.hpp"
#include "inject/core/sandbox.hpp"
#include "inject/host/signal_stack.hpp"
#include "inject/host/thread_timers.hpp"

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

/// The kernel's next tick, so that a brief thread has a sample too.
constexpr std::int64_t first_wait_of_a_thread = millisecond / 4;
/// A child may reset every handler on its way to an exec, and would then die of the signal. One
/// that has worked for this long is no such child.
constexpr std::int64_t first_wait_of_a_fork = 20 * millisecond;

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
  timers::Slot timer;
  std::int64_t period;
  std::int64_t charged;
  trace::Offset last_stack;
};

trace::Control* sampling_control = nullptr;
pthread_key_t ending_key;
KernelAction cancelling_action{};
std::atomic<Handler*> cancelling_handler = nullptr;
std::atomic<int> pauses = 0;  // While there is one, the signal may not be ours to handle.
std::atomic<bool> has_small_signal_stack = false;  // Some thread of this process.
std::atomic<bool> has_own_signal_stack = false;    // Likewise.
constinit thread_local SampledThread sampled{};
constinit Next<int(int, const struct sigaction*, struct sigaction*)> next_sigaction("sigaction");

constinit Next<int(int, const sigset_t*, sigset_t*)> next_sigprocmask("sigprocmask");
constinit Next<int(int, const sigset_t*, sigset_t*)> next_pthread_sigmask("pthread_sigmask");

// They may first be called where the loader must not be, as in a handler.
[[gnu::constructor]] void look_up_signal_functions() {
  next_sigaction.address();
  next_sigprocmask.address();
  next_pthread_sigmask.address();
}

std::int64_t take_uncharged() {
  const std::int64_t used = nanoseconds_on(CLOCK_THREAD_CPUTIME_ID);
  return used - std::exchange(sampled.charged, used);
}

void set_period(std::int64_t period, std::int64_t first_wait) {
  sampled.period = period;
  timers::arm(sampled.timer, period, first_wait);
  if (pauses > 0) timers::arm(sampled.timer, 0, 0);
}

void stop_timer() {
  if (std::exchange(sampled.id, 0) != 0) timers::remove(sampled.timer);
}

void stop_for_its_signal_stack() {
  stop_timer();
  sampling_control->has_unsafe_signal_stack = has_small_signal_stack = true;
  // Cancellation has the same signal, and would come on that stack too.
  if (cancelling_handler) stop_sampling_cpu_time();
}

/// A child of `vfork` or `clone` has its parent's variables.
bool is_sampled_thread() { return timers::has_table() && sampled.id == ::syscall(SYS_gettid); }

/// From a half to one and a half periods. Even waits can keep step with a program's loop, and so
/// meet the same lines again and again.
std::int64_t uneven_wait(std::int64_t period) {
  const std::uint64_t scrambled = mixed(mixed(0, sampled.charged), 0) >> 32U;
  return period / 2 + std::int64_t(scrambled) % period;
}

void take_a_sample(const ucontext_t& context) {
  const Guard guard;
  if (Guard::has_stopped()) return;
  if (!guard) {
    sampling_control->own_cpu_nanoseconds += take_uncharged();
    return;
  }
  // The program has changed its alternate stack by a system call that we did not see.
  if (!has_room_for_samples(context.uc_stack)) return stop_for_its_signal_stack();
  sampled.last_stack = capture_interrupted_stack(context);
  charge_cpu_time(sampled.last_stack, take_uncharged());
  if (sampling_control->samples_every_tick) return;
  const bool slows =
      sampled.period < last_period && sampled.charged > samples_before_slowing * sampled.period;
  const std::int64_t period = slows ? 2 * sampled.period : sampled.period;
  set_period(period, uneven_wait(period));
}

void on_signal(int signal, siginfo_t* details, void* context) {
  if (details->si_code == SI_TIMER) {
    if (sampled.id != 0) take_a_sample(*static_cast<const ucontext_t*>(context));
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
  if ((before.flags & SA_SIGINFO) != 0) {
    cancelling_action = before;
    cancelling_handler = before.handler;
  }
  KernelAction ours{on_signal, SA_SIGINFO | SA_RESTART | SA_ONSTACK};
  ours.mask = UINT64_MAX;  // A SIGPROF of the same tick must find the program, and not us.
#ifdef __x86_64__
  constexpr unsigned long has_restorer = 0x04000000;
  ours.flags |= has_restorer;
  ours.restorer = hiwater_restore_rt;
#endif
  return ::syscall(SYS_rt_sigaction, sampling_signal, &ours, nullptr, 8) == 0;
}

std::int64_t usual_period() {
  return sampling_control->samples_every_tick ? millisecond : first_period;
}

/// The caller holds a `Guard`.
void start_timer(std::int64_t first_wait) {
  sampled = {};
  const auto timer = timers::create(*sampling_control, sampling_signal);
  if (!timer) {
    sampling_control->has_thread_without_timer = true;
    return;
  }
  sampled = {static_cast<pid_t>(::syscall(SYS_gettid)), *timer};
  if (!provide_signal_stack()) return stop_for_its_signal_stack();
  take_uncharged();
  ::pthread_setspecific(ending_key, &sampled);
  set_period(usual_period(), first_wait);
}

void on_thread_end(void* /*key's value*/) {
  charge_the_last_moments();
  if (const Guard guard; guard && timers::has_table()) {
    stop_timer();
    take_back_signal_stack();
  }
}

void before_new_signal_stack(const stack_t* stack) {
  const Guard guard;
  if (guard && stack) has_own_signal_stack = true;
  if (!guard || !stack || has_room_for_samples(*stack)) return;
  if ((stack->ss_flags & SS_DISABLE) == 0) return stop_for_its_signal_stack();
  if (is_sampled_thread()) stop_timer();
}

/// A thread whose alternate stack was unfit for a while is sampled again.
void after_new_signal_stack(const stack_t& stack) {
  if (Guard::has_stopped() || !timers::has_table()) return;
  if (const Guard guard; guard && has_room_for_samples(stack) && sampled.id == 0 && pauses == 0)
    start_timer(usual_period());
}

/// A program that leaves a handler by `longjmp` unblocks only the signals that it knows of. Ours
/// must go with them, or the thread could not be cancelled.
void before_unblocking() {
  if (!has_own_signal_stack || Guard::has_stopped() || !timers::has_table()) return;
  stack_t present{};
  const std::uint64_t ours = 1UL << (sampling_signal - 1U);
  if (const Guard guard; guard && ::syscall(SYS_sigaltstack, nullptr, &present) == 0 &&
                         (present.ss_flags & SS_ONSTACK) == 0)
    ::syscall(SYS_rt_sigprocmask, SIG_UNBLOCK, &ours, nullptr, 8);
}

using Routine = void* (*)(void*);

/// What a new thread is to run. A `free` there would make glibc give the thread an arena.
struct ThreadStart {
  std::atomic<Routine> routine;  // Null in a place that is free.
  void* argument;
};

constinit std::array<ThreadStart, 1024> thread_starts{};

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
  if (const Guard guard; guard && timers::has_table()) start_timer(first_wait_of_a_thread);
  return routine(argument);
}

}  // namespace

void start_sampling_cpu_time(trace::Control& control) {
  // A debugger or a tracer is told of every signal, and may take one for a fault.
  if (control.cpu_clock == 0 || is_being_traced() || !timers::open_table() ||
      ::pthread_key_create(&ending_key, on_thread_end) != 0 || !install_handler())
    return;
  sampling_control = &control;
  start_timer(first_wait_of_a_thread);
  ::pthread_atfork(nullptr, nullptr, [] {
    sampled = {};
    if (const Guard guard; guard && pauses == 0 && timers::open_table())
      start_timer(first_wait_of_a_fork);
  });
}

void stop_sampling_cpu_time() {
  if (!timers::has_table()) return;
  ++pauses;  // It never ends.
  timers::remove_all();
  if (cancelling_handler)
    ::syscall(SYS_rt_sigaction, sampling_signal, &cancelling_action, nullptr, 8);
}

void charge_the_last_moments() {
  // After a pause, the last sample says nothing of the time since.
  if (const Guard guard; guard && is_sampled_thread() && pauses == 0)
    charge_cpu_time(sampled.last_stack, take_uncharged());
}

void before_signal_call(long number, long first, long second) {
  // A child of `clone` may have no thread-local storage, which a `Guard` needs.
  if (Guard::has_stopped() || !timers::has_table()) return;
  if (number == SYS_sigaltstack) {
    before_new_signal_stack(reinterpret_cast<const stack_t*>(first));
  } else if (const Guard guard; guard && int(first) == sampling_signal && second != 0) {
    sampling_control->has_lost_its_signal = true;
    stop_sampling_cpu_time();
  }
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
HIWATER_EXPORT int pthread_create(pthread_t* thread, const pthread_attr_t* attributes,
                                  void* (*routine)(void*), void* argument) noexcept {
  static constinit Next<int(pthread_t*, const pthread_attr_t*, void* (*)(void*), void*)> next(
      "pthread_create");
  const bool is_sampling = sampling_control && !Guard::has_stopped();
  ThreadStart* start = is_sampling ? take_place(routine, argument) : nullptr;
  if (!start) return next(thread, attributes, routine, argument);
  const int error = next(thread, attributes, sampled_thread, start);
  if (error != 0) start->routine = nullptr;
  return error;
}

/// From release 2.34, glibc installs its handler at the first call. That one would run on the
/// thread's present stack, so no timer may fire until ours is back.
HIWATER_EXPORT int pthread_cancel(pthread_t thread) {
  static constinit Next<int(pthread_t)> next("pthread_cancel");
  bool has_paused = false;
  if (const Guard guard;
      guard && (has_small_signal_stack || ::pthread_equal(thread, ::pthread_self()) != 0) &&
      !cancelling_handler && timers::has_table()) {
    // Our handler would run on too small a stack, or this call may not return to put it back.
    sampling_control->has_lost_its_signal = true;
    stop_sampling_cpu_time();
  } else if (guard && !cancelling_handler && timers::has_table()) {
    has_paused = true;
    ++pauses;
    timers::arm_all(0);
  }
  const int error = next(thread);
  if (const Guard guard; guard && has_paused && install_handler() && --pauses == 0)
    timers::arm_all(usual_period());
  return error;
}

HIWATER_EXPORT int sigaltstack(const stack_t* stack, stack_t* old) noexcept {
  static constinit Next<int(const stack_t*, stack_t*)> next("sigaltstack");
  before_signal_call(SYS_sigaltstack, reinterpret_cast<long>(stack), 0);
  const int status = next(stack, old);
  if (status == 0 && stack) after_new_signal_stack(*stack);
  return status;
}

/// A handler on the alternate stack may have used most of it, so no sample may come on top. One
/// that does not defer its own signal may be left by `longjmp`, which would leave ours blocked for
/// good.
HIWATER_EXPORT int sigaction(int signal, const struct sigaction* action,
                             struct sigaction* old) noexcept {
  if (!has_own_signal_stack || !action ||
      (action->sa_flags & (SA_ONSTACK | SA_NODEFER)) != SA_ONSTACK)
    return next_sigaction(signal, action, old);
  struct sigaction masking = *action;
  masking.sa_mask.__val[0] |= 1UL << (sampling_signal - 1U);  // `sigaddset` refuses that one.
  return next_sigaction(signal, &masking, old);
}

HIWATER_EXPORT int sigprocmask(int how, const sigset_t* signals, sigset_t* old) noexcept {
  if (how == SIG_UNBLOCK) before_unblocking();
  return next_sigprocmask(how, signals, old);
}

HIWATER_EXPORT int pthread_sigmask(int how, const sigset_t* signals, sigset_t* old) noexcept {
  if (how == SIG_UNBLOCK) before_unblocking();
  return next_pthread_sigmask(how, signals, old);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

}  // namespace hiwater::inject
