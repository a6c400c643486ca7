#include "measure/host/sampling_schedule.hpp"

#include <algorithm>
#include <utility>

namespace hiwater {

double SamplingSchedule::wait_after(double seconds, double tick_cpu_seconds, Motion motion) {
  if (fixed_seconds_) return *fixed_seconds_;
  if (motion != Motion::still) changed_at_seconds_ = seconds;
  // VmHWM records each process's spikes, so a quiet tree needs few samples.
  const double age_seconds = std::max(seconds, 0.002);  // So a short command is sampled too.
  const double wanted =
      std::min(std::clamp((seconds - changed_at_seconds_) / 4, 0.010, 0.060), age_seconds);
  // Extra ticks must leave 10 s worth of the reserve for scans.
  if (motion == Motion::rising && reserve_.allows(seconds - 10) &&
      tick_cpu_seconds > wanted * 0.012) {
    reserve_.spend(seconds, tick_cpu_seconds);
    return std::max(wanted, 8 * tick_cpu_seconds);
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
  const bool is_idle = still_seconds > std::min(expected_cost, 0.1);
  if (urgency == Urgency::urgent && is_idle && idle_scans_.allows(seconds)) return true;
  if (!reserve_.allows(seconds) && !scan.raised_the_peak) return false;
  // With hundreds of forks one scan costs more than the whole reserve, so it must be saved up for.
  if (expected_cost > 0.15 + 0.02 * static_cast<double>(level) / gib + since_last / 200)
    return false;
  if (urgency == Urgency::urgent) return is_idle || since_last > 4 * expected_cost;
  return since_last > (is_idle ? 20 : 100) * expected_cost;
}

void SamplingSchedule::record_scan(ScanHistory& scan, Bytes size, double seconds,
                                   double cpu_seconds, bool raised_the_peak) {
  if (!raised_the_peak)
    (reserve_.allows(seconds) ? reserve_ : idle_scans_).spend(seconds, cpu_seconds);
  scan = {cpu_seconds / static_cast<double>(std::max(size, mib)), seconds, scan.peak,
          raised_the_peak};
}

}  // namespace hiwater
