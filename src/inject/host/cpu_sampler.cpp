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
#include "inject/core/guard.hpp"
#include "inject/core/modules.hpp"
#include "inject/core/python_frames.hpp"
#include "inject/core/sandbox.hpp"
#include "inject/host/profiler.hpp"
#include "inject/host/signal_stack.hpp"
#include "inject/host/thread_timers.hpp"

#ifdef __x86_64__
// The sigreturn trampoline. Unwinders recognise it by these exact instructions and by its lack of
// unwind information. The `nop` keeps the preceding byte from belonging to another function.
extern "C" [[gnu::visibility("hidden")]] void hiwater_restore_rt();
asm(".pushsection .text\n nop\n hiwater_restore_rt: movq $15, %rax\n syscall\n .popsection");
#endif

namespace hiwater::inject {
namespace {

/// glibc reserves this signal (SIGCANCEL) for thread cancellation, and lets no program catch, block
/// or wait for it. So it cannot clash with the program's use of SIGPROF or any other signal.
constexpr int sampling_signal = 32;

/// A few hundred samples give a stack's share precisely enough, so the period then doubles.
constexpr std::int64_t initial_period = 10 * millisecond;
constexpr std::int64_t max_period = 40 * millisecond;
constexpr std::int64_t samples_before_slowing = 400;

/// Fires at the kernel's next tick, so that a short-lived thread gets a sample too.
constexpr std::int64_t thread_first_delay = millisecond / 4;
/// A child may reset every handler before an exec, and the signal would then kill it. A child that
/// has used this much CPU time is assumed not to be on its way to an exec.
constexpr std::int64_t fork_first_delay = 20 * millisecond;

using SignalHandler = void(int, siginfo_t*, void*);

/// The kernel's `struct sigaction`, for the raw system call: glibc's wrapper rejects our signal.
struct KernelAction {
  SignalHandler* handler;
  unsigned long flags;
  void (*restorer)();
  std::uint64_t mask;
};

struct SampledThread {
  pid_t id;  // 0 while it has no timer.
  timers::Slot timer;
  std::int64_t period;
  std::int64_t charged_nanoseconds;  // The thread's CPU clock at its last sample.
  trace::Offset last_stack;
};

trace::Control* sampling_control = nullptr;
pthread_key_t thread_exit_key;  // Its destructor runs when a sampled thread ends.
KernelAction cancel_action{};   // glibc's, which our handler has replaced.
std::atomic<SignalHandler*> cancel_handler = nullptr;
std::atomic<int> sampling_pauses = 0;  // While non-zero, the signal's handler may not be ours.
std::atomic<bool> has_small_signal_stack = false;    // True of some thread of this process.
std::atomic<bool> has_program_signal_stack = false;  // Some thread has called `sigaltstack`.
constinit thread_local SampledThread cpu_thread{};
constinit Next<int(int, const struct sigaction*, struct sigaction*)> next_sigaction("sigaction");

constinit Next<int(int, const sigset_t*, sigset_t*)> next_sigprocmask("sigprocmask");
constinit Next<int(int, const sigset_t*, sigset_t*)> next_pthread_sigmask("pthread_sigmask");

// Resolved at load time, since a lookup is unsafe if the first call comes in a signal handler.
[[gnu::constructor]] void look_up_signal_functions() {
  next_sigaction.address();
  next_sigprocmask.address();
  next_pthread_sigmask.address();
}

/// Returns this thread's CPU nanoseconds since the previous call.
std::int64_t take_uncharged_time() {
  const std::int64_t used = nanoseconds_on(CLOCK_THREAD_CPUTIME_ID);
  return used - std::exchange(cpu_thread.charged_nanoseconds, used);
}

void record_cpu_sample(trace::EventKind kind, trace::Offset stack) {
  sampling_control->events.push(
      {nanoseconds(), take_uncharged_time(), ::getpid(), cpu_thread.id, stack, kind});
}

void set_period(std::int64_t period, std::int64_t first_delay) {
  cpu_thread.period = period;
  timers::arm(cpu_thread.timer, period, first_delay);
  if (sampling_pauses > 0) timers::arm(cpu_thread.timer, 0, 0);
}

void stop_timer() {
  if (std::exchange(cpu_thread.id, 0) != 0) timers::remove(cpu_thread.timer);
}

void stop_for_small_signal_stack() {
  stop_timer();
  sampling_control->has_unsafe_signal_stack = has_small_signal_stack = true;
  // Cancellation uses the same signal, so our handler would run on the small stack for it too.
  if (cancel_handler) stop_sampling_cpu_time();
}

/// Checks the ids, since a child of `vfork` or `clone` sees its parent's variables.
bool is_sampled_thread() { return timers::has_table() && cpu_thread.id == ::syscall(SYS_gettid); }

/// Between 0.5 and 1.5 periods. A fixed period can alias with a loop in the program, and so sample
/// the same lines every time.
std::int64_t jittered_delay(std::int64_t period) {
  const std::uint64_t random_bits =
      hash_combine(hash_combine(0, cpu_thread.charged_nanoseconds), 0) >> 32U;
  return period / 2 + std::int64_t(random_bits) % period;
}

void take_sample(const ucontext_t& context) {
  const Guard guard;
  if (Guard::has_stopped()) return;
  if (!guard) return record_cpu_sample(trace::EventKind::profiler_cpu_sample, 0);
  // The program has changed its alternate stack by a system call that we did not see.
  if (!has_room_for_samples(context.uc_stack)) return stop_for_small_signal_stack();
  cpu_thread.last_stack = capture_interrupted_stack(context);
  record_cpu_sample(trace::EventKind::cpu_sample, cpu_thread.last_stack);
  after_cpu_sample();
  if (sampling_control->samples_every_tick) return;
  const bool should_slow =
      cpu_thread.period < max_period &&
      cpu_thread.charged_nanoseconds > samples_before_slowing * cpu_thread.period;
  const std::int64_t period = should_slow ? 2 * cpu_thread.period : cpu_thread.period;
  set_period(period, jittered_delay(period));
}

void on_sampling_signal(int signal, siginfo_t* details, void* context) {
  if (details->si_code == SI_TIMER) {
    if (cpu_thread.id != 0) take_sample(*static_cast<const ucontext_t*>(context));
  } else if (SignalHandler* handler = cancel_handler) {
    // glibc's cancellation handler may never return, so the signal mask is restored first.
    ::syscall(SYS_rt_sigprocmask, SIG_SETMASK, &static_cast<ucontext_t*>(context)->uc_sigmask,
              nullptr, 8);
    handler(signal, details, context);
  }
}

bool install_handler() {
  KernelAction before{};
  if (::syscall(SYS_rt_sigaction, sampling_signal, nullptr, &before, 8) != 0) return false;
  if (before.handler == on_sampling_signal) return true;
  if ((before.flags & SA_SIGINFO) != 0) {
    cancel_action = before;
    cancel_handler = before.handler;
  }
  KernelAction ours{on_sampling_signal, SA_SIGINFO | SA_RESTART | SA_ONSTACK};
  ours.mask = UINT64_MAX;  // A SIGPROF on the same tick must sample the program, not this handler.
#ifdef __x86_64__
  constexpr unsigned long has_restorer = 0x04000000;  // SA_RESTORER.
  ours.flags |= has_restorer;
  ours.restorer = hiwater_restore_rt;
#endif
  return ::syscall(SYS_rt_sigaction, sampling_signal, &ours, nullptr, 8) == 0;
}

std::int64_t starting_period() {
  return sampling_control->samples_every_tick ? millisecond : initial_period;
}

/// The caller holds a `Guard`.
void start_timer(std::int64_t first_delay) {
  cpu_thread = {};
  const auto timer = timers::create(*sampling_control, sampling_signal);
  if (!timer) {
    sampling_control->has_thread_without_timer = true;
    return;
  }
  cpu_thread = {static_cast<pid_t>(::syscall(SYS_gettid)), *timer};
  if (!provide_signal_stack()) return stop_for_small_signal_stack();
  take_uncharged_time();
  ::pthread_setspecific(thread_exit_key, &cpu_thread);
  set_period(starting_period(), first_delay);
}

void on_thread_end(void* /*key's value*/) {
  charge_remaining_time();
  if (const Guard guard; guard && timers::has_table()) {
    stop_timer();
    release_signal_stack();
  }
}

void before_new_signal_stack(const stack_t* stack) {
  const Guard guard;
  if (guard && stack) has_program_signal_stack = true;
  if (!guard || !stack || has_room_for_samples(*stack)) return;
  if ((stack->ss_flags & SS_DISABLE) == 0) return stop_for_small_signal_stack();
  if (is_sampled_thread()) stop_timer();
}

/// Resumes sampling a thread once its alternate stack is usable again.
void after_new_signal_stack(const stack_t& stack) {
  if (Guard::has_stopped() || !timers::has_table()) return;
  if (const Guard guard;
      guard && has_room_for_samples(stack) && cpu_thread.id == 0 && sampling_pauses == 0)
    start_timer(starting_period());
}

/// A program that leaves a handler by `longjmp` unblocks only the signals that it knows of. The
/// sampling signal must be unblocked with them, or the thread could not be cancelled.
void before_unblocking() {
  if (!has_program_signal_stack || Guard::has_stopped() || !timers::has_table()) return;
  stack_t current{};
  const std::uint64_t ours = 1UL << (sampling_signal - 1U);
  if (const Guard guard; guard && ::syscall(SYS_sigaltstack, nullptr, &current) == 0 &&
                         (current.ss_flags & SS_ONSTACK) == 0)
    ::syscall(SYS_rt_sigprocmask, SIG_UNBLOCK, &ours, nullptr, 8);
}

using ThreadRoutine = void* (*)(void*);

/// The start routine and argument of a new thread. They are not on the heap, since a `free` in the
/// new thread would make glibc give it a malloc arena.
struct ThreadStart {
  std::atomic<ThreadRoutine> routine;  // Null in a free slot.
  void* argument;
};

constinit std::array<ThreadStart, 1024> thread_starts{};

/// Null if too many threads are starting at once.
ThreadStart* claim_start_slot(ThreadRoutine routine, void* argument) {
  for (ThreadStart& start : thread_starts) {
    if (ThreadRoutine none = nullptr; !start.routine.compare_exchange_strong(none, routine))
      continue;
    start.argument = argument;
    return &start;
  }
  return nullptr;
}

void* run_sampled_thread(void* slot) {
  ThreadStart& start = *static_cast<ThreadStart*>(slot);
  void* argument = start.argument;
  const ThreadRoutine routine = start.routine.exchange(nullptr);
  if (const Guard guard; guard && timers::has_table()) start_timer(thread_first_delay);
  return routine(argument);
}

}  // namespace

void start_sampling_cpu_time(trace::Control& control) {
  // A debugger or a tracer is told of every signal, and may take one for a fault.
  if (control.cpu_clock == 0 || is_ptraced() || !timers::open_table() ||
      ::pthread_key_create(&thread_exit_key, on_thread_end) != 0 || !install_handler())
    return;
  sampling_control = &control;
  start_timer(thread_first_delay);
  ::pthread_atfork(nullptr, nullptr, [] {
    cpu_thread = {};
    if (const Guard guard; guard && sampling_pauses == 0 && timers::open_table())
      start_timer(fork_first_delay);
  });
}

void stop_sampling_cpu_time() {
  if (!timers::has_table()) return;
  ++sampling_pauses;  // Never decremented.
  timers::remove_all();
  if (cancel_handler) ::syscall(SYS_rt_sigaction, sampling_signal, &cancel_action, nullptr, 8);
}

void charge_remaining_time() {
  // After a pause, the last sample's stack says nothing about the time since.
  if (const Guard guard; guard && is_sampled_thread() && sampling_pauses == 0)
    record_cpu_sample(trace::EventKind::cpu_sample, cpu_thread.last_stack);
}

void before_signal_call(long number, long first, long second) {
  // A child of `clone` may have no thread-local storage, which a `Guard` needs.
  if (Guard::has_stopped() || !timers::has_table()) return;
  if (number == SYS_sigaltstack) {
    before_new_signal_stack(reinterpret_cast<const stack_t*>(first));
  } else if (const Guard guard; guard && int(first) == sampling_signal && second != 0) {
    sampling_control->has_lost_sampling_signal = true;
    stop_sampling_cpu_time();
  }
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
HIWATER_EXPORT int pthread_create(pthread_t* thread, const pthread_attr_t* attributes,
                                  void* (*routine)(void*), void* argument) noexcept {
  static constinit Next<int(pthread_t*, const pthread_attr_t*, void* (*)(void*), void*)> next(
      "pthread_create");
  // A library usually starts its pool of threads in the first call that needs it.
  if (const Guard guard(Guard::Part::host, python_module() != nullptr); guard) capture_stack();
  const bool is_sampling = sampling_control && !Guard::has_stopped();
  ThreadStart* start = is_sampling ? claim_start_slot(routine, argument) : nullptr;
  if (!start) return next(thread, attributes, routine, argument);
  const int error = next(thread, attributes, run_sampled_thread, start);
  if (error != 0) start->routine = nullptr;
  return error;
}

/// From release 2.34, glibc installs its cancellation handler at the first call, replacing ours.
/// glibc's would run on the thread's current stack, so no timer may fire until ours is reinstalled.
HIWATER_EXPORT int pthread_cancel(pthread_t thread) {
  static constinit Next<int(pthread_t)> next("pthread_cancel");
  bool has_paused = false;
  if (const Guard guard;
      guard && (has_small_signal_stack || ::pthread_equal(thread, ::pthread_self()) != 0) &&
      !cancel_handler && timers::has_table()) {
    // Our handler would run on too small a stack, or this call may never return to reinstall it.
    sampling_control->has_lost_sampling_signal = true;
    stop_sampling_cpu_time();
  } else if (guard && !cancel_handler && timers::has_table()) {
    has_paused = true;
    ++sampling_pauses;
    timers::arm_all(0);
  }
  const int error = next(thread);
  if (const Guard guard; guard && has_paused && install_handler() && --sampling_pauses == 0)
    timers::arm_all(starting_period());
  return error;
}

HIWATER_EXPORT int sigaltstack(const stack_t* stack, stack_t* old) noexcept {
  static constinit Next<int(const stack_t*, stack_t*)> next("sigaltstack");
  before_signal_call(SYS_sigaltstack, reinterpret_cast<long>(stack), 0);
  const int status = next(stack, old);
  if (status == 0 && stack) after_new_signal_stack(*stack);
  return status;
}

/// Blocks the sampling signal during the program's handlers on the alternate stack, since they may
/// have used most of it. SA_NODEFER handlers are exempt: they may be left by `longjmp`, which would
/// leave the sampling signal blocked for good.
HIWATER_EXPORT int sigaction(int signal, const struct sigaction* action,
                             struct sigaction* old) noexcept {
  if (!has_program_signal_stack || !action ||
      (action->sa_flags & (SA_ONSTACK | SA_NODEFER)) != SA_ONSTACK)
    return next_sigaction(signal, action, old);
  struct sigaction masking = *action;
  masking.sa_mask.__val[0] |= 1UL << (sampling_signal - 1U);  // `sigaddset` rejects the signal.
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
