#pragma once

// One look at the devices and process trees that `hiwater watch` follows.

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "base/text/units.hpp"
#include "hiwater/devices.hpp"

namespace hiwater {

/// One amount of memory, followed over time.
struct Gauge {
  Reading<Bytes> now = Unavailable{};
  std::optional<Bytes> peak;
  bool peak_is_new = false;                   ///< In this frame.
  std::deque<std::optional<double>> history;  ///< The highest level of each recent interval.
};

struct WatchedDevice {
  int number = 0;  ///< Its place among all vendors' devices.
  Device device;
  Gauge memory;
  std::optional<double> peak_utilization;
  bool gone = false;
};

/// How the lowest level of a tree's host memory moves, in bytes an hour, with a 95% interval.
struct FloorTrend {
  double rise;
  double low;
  double high;
  double seconds;  ///< How far back it goes.
};

struct WatchedTree {
  int pid = 0;
  std::string name;
  Gauge host;
  Gauge gpu;
  bool gone = false;
  std::optional<FloorTrend> floor;  ///< Once there are enough samples.
};

struct WatchFrame {
  double unix_time = 0;
  double seconds = 0;
  bool ends_interval = false;  ///< If not, only memory is fresh, and a peak is new.
  std::vector<WatchedDevice> devices;
  std::vector<WatchedTree> trees;
};

}  // namespace hiwater
