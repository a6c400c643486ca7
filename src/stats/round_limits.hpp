#pragma once

#include <cmath>
#include <cstddef>

namespace hiwater::stats {

/// When a comparison that runs in rounds may end: once its time is up, or earlier once its verdicts
/// are decided. A verdict can come well before the ratio is reproducible, so an early end also
/// takes `early_rounds` and `min_seconds`, or else `early_seconds`.
struct RoundLimits {
  double time_limit_seconds = 0;
  std::size_t min_rounds = 0;  ///< These run even past the time limit.
  std::size_t early_rounds = 0;
  double min_seconds = 0;
  double early_seconds = INFINITY;

  bool is_out_of_time(std::size_t rounds, double seconds) const {
    return seconds >= time_limit_seconds && rounds >= min_rounds;
  }

  bool may_end_early(std::size_t rounds, double seconds) const {
    return (rounds >= early_rounds && seconds >= min_seconds) || seconds >= early_seconds;
  }

  /// `is_decided` may be slow, so it is called only when its answer matters.
  template <class IsDecided>
  bool should_end(std::size_t rounds, double seconds, IsDecided is_decided) const {
    return is_out_of_time(rounds, seconds) || (may_end_early(rounds, seconds) && is_decided());
  }
};

}  // namespace hiwater::stats
