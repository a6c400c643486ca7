#pragma once

// Devices as a program sees them: through CUDA, HIP or OpenCL, each loaded at run time.

#include <array>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/text/units.hpp"
#include "hiwater/bench.hpp"
#include "hiwater/reading.hpp"
#include "record/devices/device.hpp"

namespace hiwater {

/// A context on one device. Operations throw `Error`.
class RuntimeSession {
 public:
  virtual ~RuntimeSession() = default;

  /// Allocates one block and writes to all of it, since some runtimes commit memory only then.
  virtual void allocate(Bytes bytes) = 0;
  virtual void release() = 0;

  /// Queues another write to the whole block on `stream()`.
  virtual void enqueue_fill() = 0;
  virtual Stream stream() = 0;

  virtual Reading<Bytes> memory_free() = 0;
};

struct RuntimeDevice {
  std::string runtime;
  DeviceIdentity identity;  ///< Only the fields that the runtime reports. The UUID has no prefix.
  bool is_cpu = false;
  std::function<std::unique_ptr<RuntimeSession>()> open;
};

using RuntimeDevices = Reading<std::vector<RuntimeDevice>>;

RuntimeDevices find_cuda_devices();
RuntimeDevices find_hip_devices();
RuntimeDevices find_opencl_devices();

struct Runtime {
  const char* name;
  RuntimeDevices (*find_devices)();
};

inline constexpr std::array runtimes{Runtime{"CUDA", find_cuda_devices},
                                     Runtime{"HIP", find_hip_devices},
                                     Runtime{"OpenCL", find_opencl_devices}};

}  // namespace hiwater
