#pragma once

#include <string>

#include "hiwater/devices.hpp"
#include "hiwater/leaks.hpp"

namespace hiwater {

/// Identifies a GPU, whether the source is a driver, a runtime, a log or a record. An empty string
/// means unknown.
struct DeviceIdentity {
  std::string vendor;  ///< "nvidia", "amd" or "intel".
  int index = 0;       ///< Among the vendor's devices. A MIG slice has its parent's index.
  std::string uuid;    ///< For a monitored device that has no UUID, its PCI address.
  std::string name;
  std::string pci_address;  ///< "0000:3b:00.0". Not stored in records, nor is `driver_version`.
  std::string driver_version;

  /// "nvidia:0", or for a MIG slice "nvidia:0 MIG-1a2b".
  std::string label() const {
    const std::string whole = vendor + ":" + std::to_string(index);
    return uuid.starts_with("MIG-") ? whole + " " + uuid.substr(0, 8) : whole;
  }

  bool is(const DeviceIdentity& other) const {
    return uuid == other.uuid && index == other.index && vendor == other.vendor;
  }
};

inline DeviceIdentity identity_of(const Device& device) {
  return {device.vendor, device.index, device.uuid, device.name, device.pci_address};
}
inline DeviceIdentity identity_of(const DeviceGrowth& device) {
  return {device.vendor, device.index, device.uuid, device.name};
}

}  // namespace hiwater
