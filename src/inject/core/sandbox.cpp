#include "inject/core/sandbox.hpp"

#include <linux/prctl.h>
#include <linux/seccomp.h>
#include <sys/syscall.h>

#include "base/system/nanoseconds.hpp"
#include "inject/core/guard.hpp"
#include "inject/core/modules.hpp"
#include "inject/core/scoped_file.hpp"
#include "phases/proc_text.hpp"
#include "protocol/seccomp_filters.hpp"

namespace hiwater::inject {
namespace {

constinit Next<long(long, long, long, long, long, long, long)> next_syscall("syscall");
constinit Next<int(int, long, long, long, long)> next_prctl("prctl");

bool has_ptracer = false;

enum class StopState { not_started, in_progress, done };
std::atomic<StopState> stop_state = StopState::not_started;

/// A call with a null filter only probes what the kernel supports.
bool prctl_installs_a_filter(long option, long mode, long filter) {
  return int(option) == PR_SET_SECCOMP && (int(mode) == SECCOMP_MODE_STRICT || filter != 0);
}

bool seccomp_installs_a_filter(long operation, long flags, long filter) {
  if (int(operation) == SECCOMP_SET_MODE_STRICT) return int(flags) == 0;
  return int(operation) == SECCOMP_SET_MODE_FILTER && filter != 0;
}

/// A filter can apply to all threads at once, so every thread must leave our code first.
[[gnu::cold, gnu::noinline]] void stop_for_a_filter() {
  if (Guard::has_stopped() && stop_state != StopState::in_progress) return;
  if (StopState state = StopState::not_started;
      !stop_state.compare_exchange_strong(state, StopState::in_progress)) {
    // Another thread is still stopping. This one spins, since a filter may already forbid sleeping.
    const std::int64_t deadline = nanoseconds() + 3000 * millisecond;
    while (stop_state != StopState::done && nanoseconds() < deadline) continue;
    return;
  }
  const int errno_before = errno;
  Guard::stop_recording();
  // A little longer than a thread waits for a snapshot (2 s).
  const std::int64_t deadline = nanoseconds() + 2500 * millisecond;
  while (Guard::threads_inside() > 0 && nanoseconds() < deadline) ::usleep(100);
  before_seccomp_filter();
  stop_state = StopState::done;
  errno = errno_before;
}

}  // namespace

void check_for_a_sandbox() {
  static std::atomic<bool> has_checked;
  if (has_checked.load(std::memory_order_relaxed) || has_checked.exchange(true)) return;
  const Guard guard;
  const phases::ProcText status("/proc/self/status");
  has_ptracer = status.number_after("\nTracerPid:") != 0;
  const std::int64_t filter_count = trace::seccomp_filters_in(status);
  // hiwater leaves a marker file if it has tested its system calls under this many filters.
  if (filter_count != 0 &&
      !ScopedFile(beside_library(trace::tested_filters_prefix, filter_count).data(), O_RDONLY))
    Guard::stop_recording();
  ::pthread_atfork(nullptr, nullptr, Guard::forget_other_threads);
}

bool is_ptraced() { return has_ptracer; }

// libc declares both functions as variadic. Arguments that the caller did not pass are forwarded
// unused. Each hook must end in a tail call, since a `clone` child may return on another stack.

HIWATER_EXPORT long syscall_hook(long number, long a, long b, long c, long d, long e,
                                 long f) asm("syscall");
long syscall_hook(long number, long a, long b, long c, long d, long e, long f) {
  if (number == SYS_seccomp && seccomp_installs_a_filter(a, b, c)) stop_for_a_filter();
  if (number == SYS_prctl && prctl_installs_a_filter(a, b, c)) stop_for_a_filter();
  if (number == SYS_rt_sigaction || number == SYS_sigaltstack) before_signal_call(number, a, b);
  return next_syscall(number, a, b, c, d, e, f);
}

HIWATER_EXPORT int prctl_hook(int option, long a, long b, long c, long d) asm("prctl");
int prctl_hook(int option, long a, long b, long c, long d) {
  if (prctl_installs_a_filter(option, a, b)) stop_for_a_filter();
  return next_prctl(option, a, b, c, d);
}

}  // namespace hiwater::inject
