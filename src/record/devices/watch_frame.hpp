#pragma once

// One sample of all the devices and process trees that `hiwater watch` follows.

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "base/text/units.hpp"
#include "hiwater/devices.hpp"

namespace hiwater {

/// The current, peak and recent use of one kind of memory.
struct Gauge {
  Reading<Bytes> now = Unavailable{};
  std::optional<Bytes> peak;
  bool peak_is_new = false;                   ///< Whether this frame raised the peak.
  std::deque<std::optional<double>> history;  ///< The highest level of each recent interval.
};

struct WatchedDevice {
  int number = 0;  ///< Its index among all vendors' devices.
  Device device;
  Gauge memory;
  std::optional<double> peak_utilization;
  bool gone = false;
};

/// The slope of a process tree's host memory floor (its recurring minimum), in bytes per hour.
/// `low` and `high` are the 95% confidence interval.
struct FloorTrend {
  double rise;
  double low;
  double high;
  double seconds;  ///< The length of the fitted period.
  enum class Verdict { flat, growing, unknown } verdict = Verdict::unknown;
};

struct WatchedTree {
  int pid = 0;
  std::string name;
  Gauge host;
  Gauge gpu;
  bool gone = false;
  std::optional<FloorTrend> floor;  ///< Set once there are enough samples.
};

struct WatchFrame {
  double unix_time = 0;
  double seconds = 0;
  bool ends_interval = false;  ///< If false, an extra frame in which only memory is up to date.
  std::vector<WatchedDevice> devices;
  std::vector<WatchedTree> trees;
};

}  // namespace hiwater
