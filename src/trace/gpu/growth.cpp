#include "trace/gpu/growth.hpp"

#include <algorithm>
#include <cmath>

#include "base/system/nanoseconds.hpp"
#include "stats/growth.hpp"

namespace hiwater {
namespace {

constexpr std::size_t window_count = 8;

/// A floor is the minimum of a stack's live bytes over one window of its process's allocations.
bool has_rising_floors(const trace::StackEntry& history) {
  const std::span<const std::int64_t> lowest = history.floors.complete_minima();
  if (history.allocations < std::int64_t{window_count} || lowest.size() < window_count)
    return false;
  std::vector<double> floors;
  for (std::size_t at = 0; at < window_count; ++at) {
    const auto start_of = [&](std::size_t window) {
      return lowest.begin() + std::ptrdiff_t(window * lowest.size() / window_count);
    };
    floors.push_back(double(*std::min_element(start_of(at), start_of(at + 1))));
  }
  return stats::keeps_rising(floors, /*min_rise=*/1);
}

/// Whether the stack was idle for long after its last allocation, or the first free after that came
/// long before the run ended. Floors advance with allocations and not with time, so they show
/// neither.
bool has_stopped_growing(const trace::StackEntry& history, std::int64_t end, double run_seconds) {
  const double shutdown_seconds = stats::max_shutdown_seconds(run_seconds);
  const double growth_seconds =
      in_seconds(history.last_allocated_nanoseconds - history.first_allocated_nanoseconds);
  const std::int64_t released_nanoseconds =
      history.released_nanoseconds != 0 ? history.released_nanoseconds : end;
  return in_seconds(released_nanoseconds - history.last_allocated_nanoseconds) >
             std::max({shutdown_seconds, growth_seconds / 3, 0.25}) ||
         in_seconds(end - released_nanoseconds) > std::max(2 * shutdown_seconds, 2.0);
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

double add_growth(Result& result, const Trace& trace, TracedMemory& traced_memory,
                  RowBuilder& row_builder, const Suppressions& suppressions,
                  std::int64_t start_nanoseconds, double run_seconds) {
  const std::int64_t end = start_nanoseconds + std::int64_t(run_seconds * 1e9);
  double unsuppressed = 0;
  for (const TracedStack& traced : trace.stacks) {
    const trace::StackEntry& history = traced.history;
    if (!has_rising_floors(history) || has_stopped_growing(history, end, run_seconds)) continue;
    const std::optional<Holder> holder = traced_memory.holder_of(traced.key);
    if (!holder) continue;
    row_builder.symbolize_fully(holder->stack);
    const double bytes = grown_bytes(history);
    const double seconds =
        in_seconds(history.last_allocated_nanoseconds - history.first_allocated_nanoseconds);
    Profile& growing = result.why.find_or_add(profile::growing, "bytes_per_second");
    row_builder.add(growing, *holder, std::round(bytes / std::max(seconds, 1e-6)),
                    RowBuilder::Detail::whole);
    growing.sort();
    if (!suppressions.is_suppressed(row_builder.stack_of(*holder))) unsuppressed += bytes;
  }
  return unsuppressed;
}

}  // namespace hiwater
