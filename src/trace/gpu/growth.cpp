#include "trace/gpu/growth.hpp"

#include <algorithm>
#include <cmath>

#include "base/system/nanoseconds.hpp"
#include "stats/growth.hpp"

namespace hiwater {
namespace {

constexpr std::size_t stretches = 8;

bool has_rising_floors(const trace::StackEntry& history) {
  const std::span<const std::int64_t> lowest = history.floors.whole();
  if (history.allocations < std::int64_t{stretches} || lowest.size() < stretches) return false;
  std::vector<double> floors;
  for (std::size_t at = 0; at < stretches; ++at) {
    const auto start_of = [&](std::size_t stretch) {
      return lowest.begin() + std::ptrdiff_t(stretch * lowest.size() / stretches);
    };
    floors.push_back(double(*std::min_element(start_of(at), start_of(at + 1))));
  }
  return stats::keeps_rising(floors, 1);
}

/// A cache that is full allocates no more, so its floors cannot show that it has levelled off.
/// Nor can those of what was all freed long before the end.
bool has_come_to_rest(const trace::StackEntry& history, std::int64_t end, double run_seconds) {
  const double clearing_up = stats::seconds_of_clearing_up(run_seconds);
  const double growing = in_seconds(history.last_allocated - history.first_allocated);
  const std::int64_t released = history.released != 0 ? history.released : end;
  return in_seconds(released - history.last_allocated) >
             std::max({clearing_up, growing / 3, 0.25}) ||
         in_seconds(end - released) > std::max(2 * clearing_up, 2.0);
}

/// Its highest level, unless that has scratch on top. Then it is the floors, drawn out to the end.
double bytes_piled_up(const trace::StackEntry& history) {
  const std::span<const std::int64_t> lowest = history.floors.whole();
  const std::size_t last = lowest.size() - 1;
  const double step = double(lowest[last] - lowest[last - stretches / 2]) / (stretches / 2.0);
  const double steps_left =
      std::ldexp(double(history.floors.ticks), -int(history.floors.shift)) - double(last);
  const double floor = double(lowest[last]) + step * steps_left;
  const auto highest = static_cast<double>(history.highest_bytes);
  return highest <= floor + step ? highest : std::round(floor);
}

}  // namespace

double add_growth(Result& result, const Trace& trace, TracedMemory& holdings, NamedHolders& names,
                  const Suppressions& suppressions, std::int64_t start_nanoseconds,
                  double run_seconds) {
  const std::int64_t end = start_nanoseconds + std::int64_t(run_seconds * 1e9);
  double unsuppressed = 0;
  for (const TracedStack& traced : trace.stacks) {
    const trace::StackEntry& history = traced.history;
    if (!has_rising_floors(history) || has_come_to_rest(history, end, run_seconds)) continue;
    const std::optional<Holder> holder = holdings.holder_of(traced.key);
    if (!holder) continue;
    names.look_closely_at(holder->stack);
    const double bytes = bytes_piled_up(history);
    const double seconds = in_seconds(history.last_allocated - history.first_allocated);
    Profile& growing = result.why.obtain(profile::growing, "bytes_per_second");
    names.add(growing, *holder, std::round(bytes / std::max(seconds, 1e-6)),
              NamedHolders::Detail::whole);
    growing.sort();
    if (!suppressions.is_suppressed(names.stack_of(*holder))) unsuppressed += bytes;
  }
  return unsuppressed;
}

}  // namespace hiwater
