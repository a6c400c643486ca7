#include "trace/host/snapshot_policy.hpp"

namespace hiwater {

std::optional<SnapshotPolicy::Trigger> SnapshotPolicy::trigger(const Tick& tick) const {
  if (tick.level <= 0) return std::nullopt;
  // A level that has stopped rising is worth a snapshot for a smaller gain.
  const Bytes rise = tick.level - peak_level;
  const bool is_new_peak = rise > (tick.is_steady || tick.is_requested ? mib / 2 : margin());
  // These cannot wait: the memory is about to be freed, or the process may be killed.
  const bool is_steady_peak = tick.is_steady && rise > 2 * margin();
  if (tick.allocation_failed || is_steady_peak || (tick.is_requested && is_new_peak))
    return Trigger::urgent;
  if (tick.is_timeline_due && timeline_budget_.allows(tick.seconds)) return Trigger::timeline;
  const bool is_wanted = is_new_peak || (tick.is_requested && tick.has_unscanned_process);
  if (is_wanted && peak_budget_.allows(tick.seconds)) return Trigger::peak;
  return std::nullopt;
}

void SnapshotPolicy::charge(Trigger trigger, double seconds, double cpu_seconds) {
  switch (trigger) {
    case Trigger::urgent: return urgent_budget_.spend(seconds, cpu_seconds);
    case Trigger::timeline: return timeline_budget_.spend(seconds, cpu_seconds);
    case Trigger::peak: return peak_budget_.spend(seconds, cpu_seconds);
  }
}

Bytes SnapshotPolicy::headroom(const Tick& tick) const {
  // Requests are always served, so over budget it takes a larger rise to trigger a request.
  const Bytes min_rise = urgent_budget_.allows(tick.seconds) ? 2 * mib : margin();
  return peak_level + min_rise - tick.level;
}

}  // namespace hiwater
