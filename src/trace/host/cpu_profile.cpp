#include "trace/host/cpu_profile.hpp"

#include <sys/utsname.h>

#include <cmath>
#include <cstdio>
#include <ctime>
#include <utility>

#include "probe/host/proc_view.hpp"
#include "trace/lines/named_holders.hpp"

namespace hiwater {
namespace {

/// A clock whose timers cannot interrupt a system call, or 0. Newer kernels fire them only on the
/// way back to the program. On older ones, a clock of user time alone fires while it is running.
clockid_t clock_for_sampling() {
  if (proc_quality() == ProcQuality::sizes_only) return 0;  // gVisor's fire at any moment.
  utsname kernel{};
  ::uname(&kernel);
  std::pair release{0, 0};
  // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): 0.0 passes for an old kernel.
  std::sscanf(kernel.release, "%d.%d", &release.first, &release.second);
  const bool is_x86 = std::string_view(kernel.machine) == "x86_64";
  constexpr clockid_t own_user_time = -3;
  return release >= std::pair(5, is_x86 ? 10 : 16) ? CLOCK_THREAD_CPUTIME_ID : own_user_time;
}

}  // namespace

CpuProfiler::CpuProfiler(const HostControl& control) : control_(control) {
  control_->cpu_clock = clock_for_sampling();
}

void CpuProfiler::explain(Result& result, StackReader& stacks) {
  constexpr double a_second = 1e6;
  const auto now = stacks.cpu_times();
  auto earlier = std::exchange(earlier_, now);
  Shares shares;
  for (const auto& [stack, nanoseconds] : now)
    add_to(shares, {RowKind::running, stack},
           std::round(double(nanoseconds - earlier[stack]) / 1e3));
  add_to(shares, {RowKind::profiler}, double(control_->own_cpu_nanoseconds.exchange(0)) / 1e3);

  const Figure& used = result.figure(metric::cpu_time);
  if (!used.is_known() || !result.why.find(profile::host)) return;
  if (control_->cpu_clock == 0)
    return warn_once(result,
                     "CPU time is not put down to lines, as this sandbox's timers would "
                     "interrupt the program's calls");
  if (control_->has_unsafe_signal_stack.exchange(false))
    warn_once(result,
              "some threads' CPU time was not sampled: their alternate signal stack is too small");
  if (control_->has_lost_its_signal.exchange(false))
    warn_once(
        result,
        "some CPU time was not sampled: a process took the signal for it, or cancelled a thread");
  if (control_->has_thread_without_timer.exchange(false))
    warn_once(result,
              "some threads' CPU time was not sampled: their timers would have taken too much of "
              "`ulimit -i`");
  const double total = std::round(used.face_value() * a_second);
  add_to(shares, {RowKind::not_sampled}, fit_into(shares, total));
  const Labels labels;
  NamedHolders names(stacks, labels);
  names.look_closely_at_the_largest(shares);
  names.fill(result.why.obtain(profile::cpu, "seconds"), shares, total, a_second);
}

}  // namespace hiwater
