#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

namespace hiwater::trace {

/// The lowest bytes of one stack in each stretch of its life. Time is told by the allocations of
/// its process, so a loop shows however fast it is, and the clearing up at exit takes no time.
/// When the stretches run out, they double in length.
struct Floors {
  std::uint64_t born;
  std::uint64_t ticks;  ///< Since then, as far as they have been noted.
  std::uint32_t shift;  ///< A stretch has 2^shift ticks.
  std::array<std::int64_t, 16> lowest;

  static Floors born_at(std::uint64_t tick) {
    Floors floors{tick};
    floors.lowest.fill(INT64_MAX);
    return floors;
  }

  /// The stack has had these bytes from the last call until that tick.
  void hold(std::int64_t bytes, std::uint64_t until) {
    if (until <= born + ticks) return;
    const std::uint64_t last = until - born - 1;
    for (; last >> shift >= lowest.size(); ++shift) {
      for (std::size_t at = 0; at < lowest.size(); ++at)
        lowest[at] =
            2 * at < lowest.size() ? std::min(lowest[2 * at], lowest[2 * at + 1]) : INT64_MAX;
    }
    for (std::uint64_t at = ticks >> shift; at <= last >> shift; ++at)
      lowest[at] = std::min(lowest[at], bytes);
    ticks = last + 1;
  }

  /// Those of whole stretches.
  std::span<const std::int64_t> whole() const {
    return {lowest.data(), std::min<std::size_t>(ticks >> shift, lowest.size())};
  }
};

}  // namespace hiwater::trace
