#pragma once

#include <string>

#include "hiwater/devices.hpp"
#include "hiwater/leaks.hpp"

namespace hiwater {

/// Which device is meant, whoever tells of it: a driver, a runtime, a log or a record. Empty text
/// is unknown.
struct DeviceIdentity {
  std::string vendor;  ///< "nvidia", "amd" or "intel".
  int index = 0;       ///< Among the vendor's devices. A slice has its parent's.
  std::string uuid;    ///< Of a device that we monitor, the PCI address where there is none.
  std::string name;
  std::string pci_address;  ///< "0000:3b:00.0". Records keep neither this nor what follows.
  std::string driver_version;

  /// "nvidia:0", and for a slice of it "nvidia:0 MIG-1a2b".
  std::string label() const {
    const std::string whole = vendor + ":" + std::to_string(index);
    return uuid.starts_with("MIG-") ? whole + " " + uuid.substr(0, 8) : whole;
  }

  bool is(const DeviceIdentity& other) const {
    return uuid == other.uuid && index == other.index && vendor == other.vendor;
  }
};

// The layouts of these public types are released, so they spell their identity out.
inline DeviceIdentity identity_of(const Device& device) {
  return {device.vendor, device.index, device.uuid, device.name, device.pci_address};
}
inline DeviceIdentity identity_of(const DeviceGrowth& device) {
  return {device.vendor, device.index, device.uuid, device.name};
}

}  // namespace hiwater
