#include "inject/core/sandbox.hpp"

#include <linux/prctl.h>
#include <linux/seccomp.h>
#include <sys/syscall.h>

#include "base/system/nanoseconds.hpp"
#include "inject/core/guard.hpp"
#include "inject/core/modules.hpp"
#include "inject/core/own_file.hpp"
#include "phases/proc_text.hpp"
#include "protocol/seccomp_filters.hpp"

namespace hiwater::inject {
namespace {

constinit Next<long(long, long, long, long, long, long, long)> next_syscall("syscall");
constinit Next<int(int, long, long, long, long)> next_prctl("prctl");

bool has_tracer = false;

enum class Stopping { not_begun, under_way, done };
std::atomic<Stopping> stopping = Stopping::not_begun;

/// A call with no filter only asks what the kernel supports.
bool prctl_installs_a_filter(long option, long mode, long filter) {
  return int(option) == PR_SET_SECCOMP && (int(mode) == SECCOMP_MODE_STRICT || filter != 0);
}

bool seccomp_installs_a_filter(long operation, long flags, long filter) {
  if (int(operation) == SECCOMP_SET_MODE_STRICT) return int(flags) == 0;
  return int(operation) == SECCOMP_SET_MODE_FILTER && filter != 0;
}

/// A filter can apply to all threads at once, so those that are in our code must leave it first.
[[gnu::cold, gnu::noinline]] void stop_for_a_filter() {
  if (Guard::has_stopped() && stopping != Stopping::under_way) return;
  if (Stopping state = Stopping::not_begun;
      !stopping.compare_exchange_strong(state, Stopping::under_way)) {
    // Another thread has system calls left to make. This one may have a filter already, so it
    // spins.
    const std::int64_t deadline = nanoseconds() + 3000 * millisecond;
    while (stopping != Stopping::done && nanoseconds() < deadline) continue;
    return;
  }
  const int errno_before = errno;
  Guard::stop_recording();
  // A little longer than a thread waits for a snapshot.
  const std::int64_t deadline = nanoseconds() + 2500 * millisecond;
  while (Guard::threads_inside() > 0 && nanoseconds() < deadline) ::usleep(100);
  before_seccomp_filter();
  stopping = Stopping::done;
  errno = errno_before;
}

}  // namespace

void check_for_a_sandbox() {
  static std::atomic<bool> has_checked;
  if (has_checked.load(std::memory_order_relaxed) || has_checked.exchange(true)) return;
  const Guard guard;
  const phases::ProcText status("/proc/self/status");
  has_tracer = status.number_after("\nTracerPid:") != 0;
  const std::int64_t filters = trace::seccomp_filters_in(status);
  if (filters != 0 &&
      !OwnFile(beside_library(trace::tried_filters_prefix, filters).data(), O_RDONLY))
    Guard::stop_recording();
  ::pthread_atfork(nullptr, nullptr, Guard::forget_other_threads);
}

bool is_being_traced() { return has_tracer; }

// libc declares both as variadic. Arguments that the caller has not given are passed on unused.
// Each must end in a jump, since the child of a `clone` may return on another stack.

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
