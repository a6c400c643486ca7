#pragma once

// A clock that runs only while a program works, against which the growth of its memory is measured.
//
// CPU time alone would make a loop that mostly waits, such as a server's, seem to take no time
// beside its start-up. So a stretch of wall time counts in full if the program used 4% of a core in
// it, or allocated 1 MiB a second. It counts in proportion if it did less, and an idle one not at
// all.

#include <sys/types.h>

#include <algorithm>
#include <ctime>
#include <optional>
#include <utility>

#include "base/system/nanoseconds.hpp"
#include "base/text/units.hpp"

namespace hiwater {

class WorkClock {
 public:
  /// Totals so far. Only their differences matter.
  struct Activity {
    double wall_seconds = 0;
    double cpu_seconds = 0;
    double allocated_bytes = 0;
  };

  /// Returns the seconds of work since the first call.
  double advance(const Activity& now) {
    constexpr double busy_share_of_core = 0.04;
    constexpr double busy_bytes_per_second = mib;
    const Activity before = std::exchange(last_, now).value_or(now);
    const double earned =
        std::max(now.cpu_seconds - before.cpu_seconds, 0.0) / busy_share_of_core +
        std::max(now.allocated_bytes - before.allocated_bytes, 0.0) / busy_bytes_per_second;
    return work_seconds_ += std::min(earned, now.wall_seconds - before.wall_seconds);
  }

 private:
  std::optional<Activity> last_;
  double work_seconds_ = 0;
};

/// The user and system time of all the process's threads. 0 if it has ended.
inline double cpu_seconds_of_process(pid_t pid) {
  clockid_t clock = 0;
  return ::clock_getcpuclockid(pid, &clock) == 0 ? in_seconds(nanoseconds_on(clock)) : 0;
}

}  // namespace hiwater
