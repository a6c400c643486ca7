#pragma once

// The one interface behind which every vendor sits.

#include <sys/types.h>

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "base/text/units.hpp"
#include "hiwater/devices.hpp"
#include "record/devices/device.hpp"

namespace hiwater {

struct GpuProcess {
  pid_t pid = 0;
  Reading<Bytes> bytes = Unavailable{};
};

/// A device's used memory is always a little above the sum of its list. A gap that grows by more
/// than this is someone's memory: NVML's sizes leave out managed memory (Syllo/nvtop#213), some
/// drivers give a container sizes of 0, and others do not list other containers at all.
constexpr Bytes unlisted_margin = 64 * mib;

/// The MPS server, or its daemon. It outlives its clients, and on old GPUs is listed in their
/// place.
inline bool is_mps(std::string_view process_name) {
  return process_name.starts_with("nvidia-cuda-mps");
}

/// For a process that may be in several of a driver's lists, with all of its memory in each.
void merge_process(std::vector<GpuProcess>& all, const GpuProcess& process);

struct GpuClock {
  Reading<double> hertz = Unavailable{};
  bool throttled = false;  ///< The driver says so.
};

class Gpu;
using Gpus = std::vector<std::shared_ptr<Gpu>>;

/// Each reading stands alone, since drivers support them one by one. Any of them may take
/// seconds. Threads that share a device hold `in_use`.
class Gpu {
 public:
  explicit Gpu(DeviceIdentity identity) : identity_(std::move(identity)) {}
  virtual ~Gpu() = default;

  const DeviceIdentity& identity() const { return identity_; }
  std::mutex& in_use() { return in_use_; }

  virtual Reading<Bytes> memory_used() = 0;
  virtual Reading<double> utilization_percent() = 0;
  virtual Reading<double> power_watts() = 0;
  virtual Reading<double> energy_joules() = 0;  ///< A counter, from any starting point.
  virtual Reading<std::vector<GpuProcess>> processes() = 0;

  virtual GpuClock clock() { return {}; }

  /// Fills in what only an inventory needs.
  virtual void add_details(Device& /*device*/) {}

  /// From now on only the processes from `root` down matter. A back end that has to search for a
  /// device's users may then leave the rest of the machine alone.
  virtual void focus_on(pid_t /*root*/) {}

  /// Whether `memory_used` is only the sum over the processes that this user may look into.
  virtual bool counts_by_client() const { return false; }

  /// Equal for devices that share one figure of used memory, of which only one may be measured.
  virtual std::string memory_id() const { return identity_.uuid; }

  /// The parts into which the device is cut, if it is. They are measured in its place.
  virtual Gpus slices() { return {}; }

 private:
  DeviceIdentity identity_;
  std::mutex in_use_;
};

/// The PCI function is ignored, since an AMD partition has its number there.
inline bool is_at_address(const Gpu& gpu, const std::string& pci_address) {
  const std::string& own = gpu.identity().pci_address;
  return !own.empty() && pci_address.find(own.substr(0, own.find('.'))) != std::string::npos;
}

/// What one vendor has on this machine.
struct VendorGpus {
  Gpus all;
  Gpus visible;  ///< Those that the vendor's variables leave to a program, slices for parents.
  std::vector<std::string> warnings;
};

/// Where to look. Tests put their own here.
struct GpuPlaces {
  std::string nvml_library = "libnvidia-ml.so.1";
  std::string sysfs = "/sys";
  std::string proc = "/proc";
  std::string dri = "/dev/dri";
  std::vector<std::string> pci_databases{"/usr/share/misc/pci.ids", "/usr/share/hwdata/pci.ids"};
};

}  // namespace hiwater
