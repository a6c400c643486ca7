#pragma once

// The interface that every GPU vendor's back end implements.

#include <sys/types.h>

#include <algorithm>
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

/// A device's used memory always exceeds the sum of its listed processes a little. If the gap grows
/// by more than this margin, the growth is real but unlisted memory: NVML's process sizes leave out
/// managed memory (Syllo/nvtop#213), some drivers report sizes of 0 in a container, and others do
/// not list other containers' processes at all.
constexpr Bytes unlisted_margin = 64 * mib;

/// Whether a process is NVIDIA's Multi-Process Service (MPS) server or daemon. The server outlives
/// its clients, and on old GPUs the driver lists the server instead of the clients.
inline bool is_mps(std::string_view process_name) {
  return process_name.starts_with("nvidia-cuda-mps");
}

/// Adds a process, or keeps the larger size if the pid is already listed. A driver may report a
/// process's whole memory in each of several lists.
inline void merge_process(std::vector<GpuProcess>& all, const GpuProcess& process) {
  const auto same = std::ranges::find(all, process.pid, &GpuProcess::pid);
  if (same == all.end()) {
    all.push_back(process);
  } else if (process.bytes && (!same->bytes || same->bytes.value() < process.bytes.value())) {
    same->bytes = process.bytes;
  }
}

struct GpuClock {
  Reading<double> hertz = Unavailable{};
  bool throttled = false;  ///< As reported by the driver.
};

class Gpu;
using Gpus = std::vector<std::shared_ptr<Gpu>>;

/// One device. Each reading can fail independently, since drivers support different subsets, and
/// can take seconds. Threads that share a device must lock `mutex()`.
class Gpu {
 public:
  explicit Gpu(DeviceIdentity identity) : identity_(std::move(identity)) {}
  virtual ~Gpu() = default;

  const DeviceIdentity& identity() const { return identity_; }
  std::mutex& mutex() { return mutex_; }

  virtual Reading<Bytes> memory_used() = 0;
  virtual Reading<double> utilization_percent() = 0;
  virtual Reading<double> power_watts() = 0;
  virtual Reading<double> energy_joules() = 0;  ///< A counter, from any starting point.
  virtual Reading<std::vector<GpuProcess>> processes() = 0;

  virtual GpuClock clock() { return {}; }

  /// Fills in what only an inventory needs.
  virtual void add_details(Device& /*device*/) {}

  /// Declares that only `root` and its descendants matter. A back end that must search /proc for a
  /// device's users can then skip the other processes.
  virtual void focus_on(pid_t /*root*/) {}

  /// Whether `memory_used` is only the sum over the processes that this user may inspect.
  virtual bool counts_by_client() const { return false; }

  /// Equal for devices that share one used-memory counter. Measure only one of them.
  virtual std::string memory_id() const { return identity_.uuid; }

  /// The device's partitions, such as MIG instances. If there are any, they are measured instead.
  virtual Gpus slices() { return {}; }

 private:
  DeviceIdentity identity_;
  std::mutex mutex_;
};

/// The PCI function is ignored, since an AMD partition has its number there.
inline bool is_at_address(const Gpu& gpu, const std::string& pci_address) {
  const std::string& own = gpu.identity().pci_address;
  return !own.empty() && pci_address.find(own.substr(0, own.find('.'))) != std::string::npos;
}

/// What one vendor has on this machine.
struct VendorGpus {
  Gpus all;
  Gpus visible;  ///< After CUDA_VISIBLE_DEVICES or the like. Slices replace their parents.
  std::vector<std::string> warnings;
};

/// Where the drivers' libraries and files are. Tests substitute fakes.
struct GpuPaths {
  std::string nvml_library = "libnvidia-ml.so.1";
  std::string sysfs = "/sys";
  std::string proc = "/proc";
  std::string dri = "/dev/dri";
  std::vector<std::string> pci_databases{"/usr/share/misc/pci.ids", "/usr/share/hwdata/pci.ids"};
};

Reading<VendorGpus> find_nvidia_gpus(const GpuPaths& paths);

/// Reads amdgpu's files in sysfs and /proc, so ROCm is not needed.
Reading<VendorGpus> find_amd_gpus(const GpuPaths& paths);

/// For i915 and xe, which publish no totals: memory and utilisation are sums over DRM clients.
Reading<VendorGpus> find_intel_gpus(const GpuPaths& paths);

}  // namespace hiwater
