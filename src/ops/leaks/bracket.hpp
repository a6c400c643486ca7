#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "measure/leaks/levels.hpp"

namespace hiwater {

/// `leaked` includes what `devices` show. `why_no_devices` is for when there are none, and needed.
LeakReport leak_report(std::vector<DeviceGrowth> devices, Bytes leaked, Bytes tolerance,
                       const std::optional<Unavailable>& why_no_devices);

/// What `LeakCheck` does, on any devices.
class LeakBracket {
 public:
  LeakBracket(Reading<Gpus> gpus, LeakOptions options);

  void start();
  LeakReport check();
  LeakReport repeat(const std::function<void()>& function, int calls);

 private:
  struct Mark {
    Levels levels;
    Bytes live = 0;
  };

  Mark mark_after(const Mark& before) const;
  Levels read() const;
  LeakReport verdict(std::vector<DeviceGrowth> devices, Bytes leaked) const;

  Reading<Gpus> gpus_;
  LeakOptions options_;
  Mark start_;
};

}  // namespace hiwater
