#pragma once

// The one interface behind which every vendor sits.

#include <sys/types.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/units.hpp"
#include "hiwater/reading.hpp"

namespace hiwater {

struct GpuIdentity {
  std::string vendor;  ///< "nvidia", "amd" or "intel".
  int index = 0;       ///< Among the vendor's devices. A slice has its parent's.
  std::string uuid;    ///< The PCI address where there is none, so always a key.
  std::string name;
  std::string pci_address;  ///< "0000:3b:00.0", or empty.
  std::string driver_version;
};

struct GpuProcess {
  pid_t pid = 0;
  Reading<Bytes> bytes = Unavailable{};
};

class Gpu;
using Gpus = std::vector<std::shared_ptr<Gpu>>;

/// Each reading stands alone, since drivers support them one by one. Any of them may take
/// seconds. One thread at a time.
class Gpu {
 public:
  explicit Gpu(GpuIdentity identity) : identity_(std::move(identity)) {}
  virtual ~Gpu() = default;

  const GpuIdentity& identity() const { return identity_; }

  virtual Reading<Bytes> memory_used() = 0;
  virtual Reading<double> utilization_percent() = 0;
  virtual Reading<double> power_watts() = 0;
  virtual Reading<double> energy_joules() = 0;  ///< A counter, from any starting point.
  virtual Reading<std::vector<GpuProcess>> processes() = 0;

  /// The parts into which the device is cut, if it is. They are measured in its place.
  virtual Gpus slices() { return {}; }

 private:
  GpuIdentity identity_;
};

/// What one vendor has on this machine.
struct VendorGpus {
  Gpus all;
  Gpus visible;  ///< Those that the vendor's variables leave to a program, slices for parents.
  std::vector<std::string> warnings;
};

/// Where to look. Tests put their own here.
struct GpuPlaces {
  std::string nvml_library = "libnvidia-ml.so.1";
};

}  // namespace hiwater
