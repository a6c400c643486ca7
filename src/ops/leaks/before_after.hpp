#pragma once

// The before-and-after leak check within one process: memory in use is read before and after some
// code runs, and growth beyond a tolerance is a leak.

#include <functional>
#include <optional>
#include <vector>

#include "measure/leaks/levels.hpp"
#include "ops/leaks/host_check.hpp"

namespace hiwater {

/// `leaked` includes the growth of `devices`. If `devices` is empty, `why_no_devices` makes the
/// verdict unknown. Pass no reason if the check is valid without devices.
LeakReport leak_report(std::vector<DeviceGrowth> devices, Bytes leaked, Bytes tolerance,
                       const std::optional<Unavailable>& why_no_devices);

/// Whether the check found no GPU driver, and had no allocator's counter to use instead.
bool lacks_gpus(const LeakReport& report);

/// The worse of the GPU and host reports. Without a GPU to check, the host report alone.
LeakReport merge_host_report(const LeakReport& gpu_report, const std::optional<LeakReport>& host);

/// The implementation of the public `LeakCheck`, with the devices as a parameter.
class BeforeAfterCheck {
 public:
  BeforeAfterCheck(Reading<Gpus> gpus, LeakOptions options);

  void start();
  LeakReport check();
  /// Only growth during the second half of the calls is a leak. Earlier growth is "retained".
  LeakReport repeat(const std::function<void()>& function, int calls);

  /// Restarts the check. Each later check also produces a `host_report`.
  void include_host(std::function<Bytes()> object_bytes = nullptr);
  HostLeakCheck* host() { return host_ ? &*host_ : nullptr; }
  const std::optional<LeakReport>& host_report() const { return host_report_; }

 private:
  struct UsageSnapshot {
    Levels levels;
    Bytes allocator_bytes = 0;  ///< From the user's allocator counter, `LeakOptions::live_bytes`.
  };

  UsageSnapshot snapshot_with(Levels levels) const;
  UsageSnapshot snapshot_after(const UsageSnapshot& before) const;
  Levels read() const;
  LeakReport verdict(std::vector<DeviceGrowth> devices, Bytes leaked) const;

  Reading<Gpus> gpus_;
  LeakOptions options_;
  std::optional<HostLeakCheck> host_;
  UsageSnapshot start_;
  std::optional<LeakReport> host_report_;
};

}  // namespace hiwater
