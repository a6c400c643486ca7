#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

namespace hiwater::trace {

/// The minimum live bytes of one call stack in each of up to 16 equal intervals. Rising minima
/// indicate a leak. Time is counted in ticks, one for each allocation of the process, so a fast
/// loop is resolved and the frees at exit take no time. When all intervals are used, neighbours are
/// merged, which doubles their length.
struct Floors {
  std::uint64_t start_tick;
  std::uint64_t ticks;  ///< Recorded since `start_tick`.
  std::uint32_t shift;  ///< An interval has 2^shift ticks.
  std::array<std::int64_t, 16> min_bytes;

  static Floors starting_at(std::uint64_t tick) {
    Floors floors{tick};
    floors.min_bytes.fill(INT64_MAX);
    return floors;
  }

  /// Records that the stack held `bytes` from the previous call until the tick `until`.
  void record_level(std::int64_t bytes, std::uint64_t until) {
    if (until <= start_tick + ticks) return;
    const std::uint64_t last = until - start_tick - 1;
    for (; last >> shift >= min_bytes.size(); ++shift) {
      for (std::size_t at = 0; at < min_bytes.size(); ++at)
        min_bytes[at] = 2 * at < min_bytes.size()
                            ? std::min(min_bytes[2 * at], min_bytes[2 * at + 1])
                            : INT64_MAX;
    }
    for (std::uint64_t at = ticks >> shift; at <= last >> shift; ++at)
      min_bytes[at] = std::min(min_bytes[at], bytes);
    ticks = last + 1;
  }

  /// The minima of the intervals that are complete.
  std::span<const std::int64_t> complete_minima() const {
    return {min_bytes.data(), std::min<std::size_t>(ticks >> shift, min_bytes.size())};
  }
};

}  // namespace hiwater::trace
