#include "trace/gpu/growth.hpp"

#include <algorithm>
#include <cmath>

#include "base/system/nanoseconds.hpp"
#include "trace/lines/growth_doubt.hpp"

namespace hiwater {
namespace {

constexpr std::size_t window_count = 8;

/// Doubtful growth of less than this does not stand in the way of a verdict.
constexpr double min_doubtful_gpu_bytes = mib;

/// A floor is the minimum of a stack's live bytes over one window of its process's allocations.
stats::Growth growth_of(const trace::StackEntry& history) {
  const std::span<const std::int64_t> lowest = history.floors.complete_minima();
  if (history.allocations < std::int64_t{window_count} || lowest.size() < window_count) return {};
  std::vector<stats::Point> floors;
  for (const std::int64_t bytes : lowest) floors.push_back({double(floors.size()), double(bytes)});
  return stats::detect_growth(std::move(floors), {.step_length = 1});
}

/// The floors end at the process's last allocation, so they do not show a program that loads its
/// data and then works on it. Its CPU time since then does. If the program only idled, its growth
/// still counts, unless it was as brief as one step.
bool has_finished(const TracedStack& traced, std::int64_t end, double later_cpu_seconds) {
  constexpr double max_step_seconds = 0.3;
  constexpr double max_exit_seconds = 2;  // A large framework takes this long to shut down.
  const trace::StackEntry& history = traced.history;
  const double growth_seconds =
      in_seconds(history.last_allocated_nanoseconds - history.first_allocated_nanoseconds);
  const double later_seconds = in_seconds(end - history.last_allocated_nanoseconds);
  const double later_work_seconds = growth_seconds < max_step_seconds
                                        ? later_seconds
                                        : std::min(later_seconds, later_cpu_seconds);
  return later_work_seconds > std::max(max_exit_seconds, growth_seconds / 3);
}

/// The CPU time that the process used after its last allocation. For one that was killed, all of
/// the run's CPU time that may have been.
double cpu_seconds_after_allocating(const Result& result, const TracedStack& traced) {
  const Figure& total = result.figure(metric::cpu_time);
  const double final_seconds = traced.final_cpu_nanoseconds == 0 && total.is_known()
                                   ? total.face_value()
                                   : in_seconds(traced.final_cpu_nanoseconds);
  return final_seconds - in_seconds(traced.process_cpu_nanoseconds);
}

/// The stack's peak bytes, unless temporary allocations lie on top of the growth. In that case, the
/// floors extrapolated to the last allocation.
double grown_bytes(const trace::StackEntry& history) {
  const std::span<const std::int64_t> lowest = history.floors.complete_minima();
  const std::size_t last = lowest.size() - 1;
  const double step = double(lowest[last] - lowest[last - window_count / 2]) / (window_count / 2.0);
  // `ticks` counts the allocations of the process, and a step is 2^shift of them.
  const double steps_left =
      std::ldexp(double(history.floors.ticks), -int(history.floors.shift)) - double(last);
  const double floor = double(lowest[last]) + step * steps_left;
  const auto highest = static_cast<double>(history.highest_bytes);
  return highest <= floor + step ? highest : std::round(floor);
}

}  // namespace

Figure add_growth(Result& result, const Trace& trace, TracedMemory& traced_memory,
                  RowBuilder& row_builder, const Suppressions& suppressions,
                  std::int64_t start_nanoseconds, double run_seconds) {
  const std::int64_t end = start_nanoseconds + std::int64_t(run_seconds * 1e9);
  double unsuppressed = 0;
  std::string doubt;
  for (const TracedStack& traced : trace.stacks) {
    const trace::StackEntry& history = traced.history;
    const stats::Growth growth = growth_of(history);
    if (growth.verdict == stats::Growth::Verdict::flat ||
        has_finished(traced, end, cpu_seconds_after_allocating(result, traced)))
      continue;
    const std::optional<Holder> holder = traced_memory.holder_of(traced.key);
    if (!holder) continue;
    row_builder.symbolize_fully(holder->stack);
    const bool is_suppressed = suppressions.is_suppressed(row_builder.stack_of(*holder));
    if (!growth.is_growing()) {
      if (!is_suppressed && growth.bytes >= min_doubtful_gpu_bytes)
        doubt = describe_doubt(row_builder.name_of_line(*holder), growth);
      continue;
    }
    const double bytes = grown_bytes(history);
    const double seconds =
        in_seconds(history.last_allocated_nanoseconds - history.first_allocated_nanoseconds);
    Profile& growing = result.why.find_or_add(profile::growing, "bytes_per_second");
    row_builder.add(growing, *holder, std::round(bytes / std::max(seconds, 1e-6)),
                    RowBuilder::Detail::whole);
    growing.sort();
    if (!is_suppressed) unsuppressed += bytes;
  }
  return Figure(unsuppressed).mark_lower_bound(doubt);
}

}  // namespace hiwater
