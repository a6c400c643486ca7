#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "hiwater/reading.hpp"

namespace hiwater {

struct DeviceProcess {
  int pid = 0;
  std::string name;  ///< Empty for a process that /proc does not show.
  Reading<std::int64_t> memory_used = Unavailable{};
};

/// A snapshot of one GPU. Memory is in bytes.
struct Device {
  std::string vendor;  ///< "nvidia", "amd" or "intel".
  int index = 0;       ///< Among the vendor's devices.
  std::string uuid;    ///< The PCI address, where the driver gives no UUID.
  std::string name;
  std::string pci_address;
  bool visible = true;  ///< False if CUDA_VISIBLE_DEVICES or the like hides it.

  Reading<std::string> driver_version = Unavailable{};
  Reading<std::string> library_version = Unavailable{};
  Reading<std::int64_t> memory_total = Unavailable{};
  Reading<std::int64_t> memory_used = Unavailable{};
  Reading<std::int64_t> memory_free = Unavailable{};
  Reading<std::int64_t> memory_reserved = Unavailable{};  ///< By the driver, for itself.
  Reading<std::int64_t> gtt_total = Unavailable{};  ///< System memory that the device can map.
  Reading<std::int64_t> gtt_used = Unavailable{};
  Reading<double> utilization = Unavailable{};         ///< Percent of time with work running.
  Reading<double> memory_utilization = Unavailable{};  ///< Percent of time with memory traffic.
  Reading<double> power = Unavailable{};               ///< Watts.
  Reading<double> power_limit = Unavailable{};
  Reading<double> temperature = Unavailable{};  ///< Degrees Celsius.
  Reading<double> core_clock = Unavailable{};   ///< Hertz.
  Reading<double> memory_clock = Unavailable{};
  Reading<std::vector<std::string>> throttle_reasons = Unavailable{};
  Reading<std::string> partitioning = Unavailable{};  ///< "MIG", or AMD's modes, as "CPX/NPS4".
  Reading<std::vector<DeviceProcess>> processes = Unavailable{};
  std::vector<Device> slices;  ///< Its partitions, such as MIG instances.
};

struct Inventory {
  std::vector<Device> devices;
  /// For each vendor with no device here: what was looked for, and what would fix it.
  std::map<std::string, std::string> unavailable;
};

/// Every GPU of every vendor. A machine with none is no error.
HIWATER_API Inventory devices();

}  // namespace hiwater
