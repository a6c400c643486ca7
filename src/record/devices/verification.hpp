#pragma once

// The result of a device self-test, which runs a known workload and checks what hiwater measures.

#include <string>
#include <utility>
#include <vector>

#include "hiwater/reading.hpp"

namespace hiwater {

/// Compares the value that one measurement source reported (`seen`) with the known `truth`.
struct SourceCheck {
  std::string source;
  std::string unit;
  double truth = 0;
  Reading<double> seen = Unavailable{};
  Reading<double> left_after_release = Unavailable{};
  bool agrees = false;
};

struct DeviceVerification {
  std::string runtime;
  std::string name;
  std::string gpu;  ///< "nvidia:0, driver 580.65", or empty if no monitored GPU is this device.
  std::string error;
  std::vector<SourceCheck> checks;
};

struct Verification {
  std::vector<DeviceVerification> devices;
  std::vector<std::pair<std::string, std::string>> untried;  ///< Skipped runtime or GPU, and why.
};

}  // namespace hiwater
