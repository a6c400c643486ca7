#include "measure/host/sampling_schedule.hpp"

#include <algorithm>
#include <utility>

namespace hiwater {
namespace {

// VmHWM records each process's spikes, so a quiet tree needs few samples. The wait grows with the
// time since the last change.
constexpr double min_wait_seconds = 0.010;
constexpr double max_wait_seconds = 0.060;
constexpr double wait_per_still_second = 0.25;
constexpr double first_wait_seconds = 0.002;  // So that a short command is sampled too.

// Each of these is the time between two ticks or scans, as a multiple of the CPU time of one.
constexpr double rising_tick_spacing = 8;
constexpr double urgent_scan_spacing = 4;
constexpr double idle_scan_spacing = 20;
constexpr double routine_scan_spacing = 100;
constexpr double costly_scan_spacing = 200;

// Extra ticks leave to scans what the reserve earns in this time.
constexpr double reserve_kept_for_scans_seconds = 10;

/// What one scan may cost without being saved up for: about that of scanning each page once.
double ordinary_scan_cpu_seconds(Bytes level) {
  return 0.15 + 0.02 * static_cast<double>(level) / gib;
}

}  // namespace

double SamplingSchedule::wait_after(double seconds, double tick_cpu_seconds, Motion motion) {
  if (fixed_seconds_) return *fixed_seconds_;
  if (motion != Motion::still) changed_at_seconds_ = seconds;
  const double wanted = std::min(std::clamp((seconds - changed_at_seconds_) * wait_per_still_second,
                                            min_wait_seconds, max_wait_seconds),
                                 std::max(seconds, first_wait_seconds));
  if (motion == Motion::rising && reserve_.allows(seconds - reserve_kept_for_scans_seconds) &&
      tick_cpu_seconds > wanted * core_share_of_ticks) {
    reserve_.spend(seconds, tick_cpu_seconds);
    return std::max(wanted, rising_tick_spacing * tick_cpu_seconds);
  }
  // Charge one outlier as a typical tick, or sampling would pause for a hundred times its cost.
  const double typical_cost =
      std::min(tick_cpu_seconds, 2 * std::exchange(last_tick_cpu_seconds_, tick_cpu_seconds));
  if (reserve_.allows(seconds)) reserve_.spend(seconds, tick_cpu_seconds - typical_cost);
  ticks_.spend(seconds, typical_cost);
  return std::max(wanted, ticks_.debt_free_at_seconds() - seconds);
}

bool SamplingSchedule::allows(const ScanHistory& scan, Urgency urgency, Bytes size, Bytes level,
                              double seconds, double still_seconds) const {
  if (urgency == Urgency::none) return false;
  const double expected_cost = static_cast<double>(size) * scan.cpu_seconds_per_byte;
  const double since_last = seconds - scan.last_seconds;
  // The best time to scan is when the tree has been idle for as long as the scan will take.
  const bool is_idle = still_seconds > std::min(expected_cost, max_wait_for_calm_seconds);
  if (urgency == Urgency::urgent && is_idle && idle_scans_.allows(seconds)) return true;
  if (!reserve_.allows(seconds) && !scan.raised_the_peak) return false;
  // With hundreds of forks one scan costs more than the whole reserve, so it must be saved up for.
  if (expected_cost > ordinary_scan_cpu_seconds(level) + since_last / costly_scan_spacing)
    return false;
  if (urgency == Urgency::urgent)
    return is_idle || since_last > urgent_scan_spacing * expected_cost;
  return since_last > (is_idle ? idle_scan_spacing : routine_scan_spacing) * expected_cost;
}

void SamplingSchedule::record_scan(ScanHistory& scan, Bytes size, double seconds,
                                   double cpu_seconds, bool raised_the_peak) {
  if (!raised_the_peak)
    (reserve_.allows(seconds) ? reserve_ : idle_scans_).spend(seconds, cpu_seconds);
  scan = {cpu_seconds / static_cast<double>(std::max(size, mib)), seconds, scan.peak,
          raised_the_peak};
}

}  // namespace hiwater
