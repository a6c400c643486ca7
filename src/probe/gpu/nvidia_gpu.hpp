#pragma once

#include <optional>

#include "probe/gpu/gpu.hpp"
#include "probe/gpu/nvml.hpp"

namespace hiwater {

/// A whole device, or a MIG slice of one.
class NvidiaGpu final : public Gpu {
 public:
  using Nvml = std::shared_ptr<const nvml::Library>;

  /// A device whose handle NVML refuses stays listed, and returns that reason for every reading.
  NvidiaGpu(Nvml nvml, Reading<nvml::Handle> handle, DeviceIdentity identity);

  static std::shared_ptr<NvidiaGpu> at_index(const Nvml& nvml, unsigned index);

  Reading<Bytes> memory_used() override;
  Reading<double> utilization_percent() override;
  Reading<double> power_watts() override;
  Reading<double> energy_joules() override;
  Reading<std::vector<GpuProcess>> processes() override;
  GpuClock clock() override;
  void add_details(Device& device) override;
  Gpus slices() override;
  std::string memory_id() const override;

  /// For a slice, its name in older drivers: "MIG-<GPU's UUID>/<instance>/<compute instance>".
  std::string path_name() const { return slice_ ? slice_->path_name : ""; }

  /// Major times 100 plus minor.
  std::optional<int> compute_capability() const;

 private:
  /// Calls an NVML function on this device. `output` is the initial value of its out parameter.
  template <class Output, class Function, class... Inputs>
  Reading<Output> query(const Function& function, Output output = {}, Inputs... inputs) const {
    if (!handle_) return handle_.why();
    return function.fill(output, handle_.value(), inputs...);
  }

  Reading<nvml::MemoryV2> memory();
  bool is_partitioned() const;

  /// A MIG compute instance. NVML reports memory per GPU instance, which several compute instances
  /// can share, but lists processes per compute instance.
  struct Slice {
    std::string path_name;
    nvml::Handle parent;
    std::vector<nvml::Handle> sharing_memory;  ///< All slices of its GPU instance.
  };

  /// Which version of nvmlDeviceGetMemoryInfo to call. The first that succeeds is kept.
  enum class MemoryCall { undecided, v1, v2 };

  Nvml nvml_;
  Reading<nvml::Handle> handle_;
  MemoryCall memory_call_ = MemoryCall::undecided;
  std::optional<Slice> slice_;
  double highest_hertz_ = 0;  ///< Seen so far. A fall from it marks the power cap as throttling.
};

}  // namespace hiwater
