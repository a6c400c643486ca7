#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "measure/leaks/host_level.hpp"
#include "measure/leaks/levels.hpp"

namespace hiwater {

/// `leaked` includes what `devices` show. `why_no_devices` is for when there are none, and needed.
LeakReport leak_report(std::vector<DeviceGrowth> devices, Bytes leaked, Bytes tolerance,
                       const std::optional<Unavailable>& why_no_devices);

/// Whether it found no driver, and had no allocator's count in its place.
bool lacks_gpus(const LeakReport& report);

/// The worse of the two. Where there is no GPU to check, the host's alone.
LeakReport with_host(const LeakReport& of_gpus, const std::optional<LeakReport>& of_host);

/// What `LeakCheck` does, on any devices.
class BeforeAfterCheck {
 public:
  BeforeAfterCheck(Reading<Gpus> gpus, LeakOptions options);

  void start();
  LeakReport check();
  LeakReport repeat(const std::function<void()>& function, int calls);

  /// Starts afresh. From then on each check has a `host_report` too.
  void include_host();
  const std::optional<LeakReport>& host_report() const { return host_report_; }

 private:
  struct Mark {
    Levels levels;
    Bytes live = 0;
    HostLevel host;
  };

  Mark mark_with(Levels levels) const;
  Mark mark_after(const Mark& before) const;
  Levels read() const;
  LeakReport verdict(std::vector<DeviceGrowth> devices, Bytes leaked) const;

  Reading<Gpus> gpus_;
  LeakOptions options_;
  bool includes_host_ = false;
  Mark start_;
  std::optional<LeakReport> host_report_;
};

}  // namespace hiwater
