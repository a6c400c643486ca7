#include "trace/cpu/cpu_analysis.hpp"

#include <sys/utsname.h>

#include <cmath>
#include <cstdio>
#include <ctime>
#include <utility>

#include "probe/host/proc_view.hpp"
#include "probe/host/process_tree.hpp"
#include "trace/lines/row_builder.hpp"

namespace hiwater {
namespace {

/// A CPU clock whose timers cannot interrupt a system call, or 0 if there is none. Newer kernels
/// fire CPU timers only on return to user mode. On older kernels a user-time clock is used, since
/// its timers fire only while user code runs.
clockid_t clock_for_sampling() {
  if (proc_quality() == ProcQuality::sizes_only) return 0;  // gVisor's timers fire at any time.
  utsname kernel{};
  ::uname(&kernel);
  std::pair release{0, 0};
  // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): 0.0 passes for an old kernel.
  std::sscanf(kernel.release, "%d.%d", &release.first, &release.second);
  const bool is_x86 = std::string_view(kernel.machine) == "x86_64";
  constexpr clockid_t thread_user_time_clock = -3;
  return release >= std::pair(5, is_x86 ? 10 : 16) ? CLOCK_THREAD_CPUTIME_ID
                                                   : thread_user_time_clock;
}

}  // namespace

CpuAnalysis::CpuAnalysis(const ControlFile& control, pid_t keeper, bool at_every_tick,
                         bool splits_by_process)
    : control_(control), phase_locator_(keeper), splits_by_process_(splits_by_process) {
  control_->cpu_clock = clock_for_sampling();
  control_->samples_every_tick = at_every_tick;
  control_->has_unsafe_signal_stack = false;
  control_->has_lost_sampling_signal = false;
  control_->has_thread_without_timer = false;
}

void CpuAnalysis::add_sample(const trace::Event& event) {
  const double microseconds = double(event.value) / 1e3;
  nanoseconds_by_stack_[event.stack] += double(event.value);
  if (event.nanoseconds > phase_locator_.refreshed_at_nanoseconds()) phase_locator_.refresh();
  if (const phases::NodeId node =
          phase_locator_.node_at(event.nanoseconds, event.process, event.thread))
    add_to(microseconds_by_phase_[node], {RowKind::running, event.stack}, microseconds);
  if (!splits_by_process_) return;
  std::uint32_t& label = label_by_process_[event.process];
  if (label == 0)
    label = process_labels_.number_of_process(process_name(event.process), event.process);
  add_to(microseconds_by_process_, {RowKind::running, event.stack, label}, microseconds);
}

void CpuAnalysis::add(const trace::Event& event) {
  if (event.value <= 0) return;
  if (event.kind == trace::EventKind::cpu_sample && event.stack != 0) add_sample(event);
  if (event.kind == trace::EventKind::profiler_cpu_sample)
    profiler_nanoseconds_ += double(event.value);
}

void CpuAnalysis::report(Result& result, StackReader& stacks) const {
  constexpr double microseconds_per_second = 1e6;
  Shares shares;
  for (const auto& [stack, nanoseconds] : nanoseconds_by_stack_)
    add_to(shares, {RowKind::running, stack}, std::round(nanoseconds / 1e3));
  add_to(shares, {RowKind::profiler}, profiler_nanoseconds_ / 1e3);

  const Figure& used = result.figure(metric::cpu_time);
  if (!used.is_known() || !result.why.find(profile::host)) return;
  if (control_->cpu_clock == 0)
    return warn_once(result,
                     "CPU time is not attributed to lines, as this sandbox's timers would "
                     "interrupt the program's calls");
  if (control_->has_unsafe_signal_stack)
    warn_once(result,
              "some threads' CPU time was not sampled: their alternate signal stack is too small");
  if (control_->has_lost_sampling_signal)
    warn_once(
        result,
        "some CPU time was not sampled: a process took the signal for it, or cancelled a thread");
  if (control_->has_thread_without_timer)
    warn_once(result,
              "some threads' CPU time was not sampled: their timers would have taken too much of "
              "`ulimit -i`");
  const double total_microseconds = std::round(used.face_value() * microseconds_per_second);
  add_to(shares, {RowKind::not_sampled}, scale_to_fit(shares, total_microseconds));
  RowBuilder row_builder(stacks, process_labels_);
  row_builder.symbolize_largest_fully(shares);
  row_builder.fill(result.why.find_or_add(profile::cpu, "seconds"), shares, total_microseconds,
                   microseconds_per_second);
  if (!microseconds_by_phase_.empty()) {
    row_builder.fill_by_phase(result.why.find_or_add(profile::cpu_by_phase, "seconds"),
                              microseconds_by_phase_, microseconds_per_second);
  }
  if (!splits_by_process_) return;
  row_builder.fill(result.why.find_or_add(profile::cpu_by_process, "seconds"),
                   microseconds_by_process_, std::floor(total_of(microseconds_by_process_)),
                   microseconds_per_second);
}

}  // namespace hiwater
