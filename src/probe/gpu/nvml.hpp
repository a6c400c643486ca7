#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>

#include "base/system/shared_library.hpp"
#include "hiwater/reading.hpp"
#include "probe/gpu/nvml_abi.hpp"

namespace hiwater::nvml {

/// What a failed call means to the user.
Unavailable explain(Code code, const char* function);

/// An NVML function. `fill` and `text` turn its error codes into `Unavailable` reasons.
template <class... Arguments>
class Function : public LibraryFunction<Code(Arguments...)> {
 public:
  using LibraryFunction<Code(Arguments...)>::LibraryFunction;

  Code operator()(Arguments... arguments) const {
    return *this ? this->address()(arguments...) : Code::function_not_found;
  }

  /// For a function whose last argument receives the answer.
  template <class Answer, class... Inputs>
  Reading<Answer> fill(Answer answer, Inputs... inputs) const {
    const Code code = (*this)(inputs..., &answer);
    if (code != Code::success) return explain(code, this->name());
    return answer;
  }

  /// For a function whose last arguments are a text buffer and its size.
  template <class... Inputs>
  Reading<std::string> text(Inputs... inputs) const {
    std::array<char, text_buffer_size + 1> buffer{};
    const Code code = (*this)(inputs..., buffer.data(), text_buffer_size);
    if (code != Code::success) return explain(code, this->name());
    return std::string(buffer.data());
  }
};

/// NVML, initialised once and shut down once. An extra shutdown would end the host program's own
/// use of NVML.
class Library {
  SharedLibrary library_;
  pid_t initialized_by_pid_ = 0;

 public:
  static Reading<std::shared_ptr<const Library>> open(const std::string& name);

  explicit Library(SharedLibrary library) : library_(library) {}
  Library(const Library&) = delete;
  Library& operator=(const Library&) = delete;
  ~Library();

  /// The compute, graphics or MPS process list. `_v2` is preferred to `_v3`, which is the same
  /// except that drivers 535.43 to 535.86 wrote past the end of its records.
  struct ProcessList {
    Function<Handle, unsigned*, ProcessV2*> current;
    Function<Handle, unsigned*, ProcessV1*> original;
  };
  std::array<ProcessList, 3> process_lists{{
      {{library_,
        {"nvmlDeviceGetComputeRunningProcesses_v2", "nvmlDeviceGetComputeRunningProcesses_v3"}},
       {library_, {"nvmlDeviceGetComputeRunningProcesses"}}},
      {{library_,
        {"nvmlDeviceGetGraphicsRunningProcesses_v2", "nvmlDeviceGetGraphicsRunningProcesses_v3"}},
       {library_, {"nvmlDeviceGetGraphicsRunningProcesses"}}},
      {{library_,
        {"nvmlDeviceGetMPSComputeRunningProcesses_v2",
         "nvmlDeviceGetMPSComputeRunningProcesses_v3"}},
       {library_, {"nvmlDeviceGetMPSComputeRunningProcesses"}}},
  }};

  Function<char*, unsigned> driver_version{library_, {"nvmlSystemGetDriverVersion"}};
  Function<char*, unsigned> library_version{library_, {"nvmlSystemGetNVMLVersion"}};
  Function<unsigned*> count{library_, {"nvmlDeviceGetCount_v2", "nvmlDeviceGetCount"}};
  Function<unsigned, Handle*> handle{
      library_, {"nvmlDeviceGetHandleByIndex_v2", "nvmlDeviceGetHandleByIndex"}};
  Function<Handle, char*, unsigned> name{library_, {"nvmlDeviceGetName"}};
  Function<Handle, char*, unsigned> uuid{library_, {"nvmlDeviceGetUUID"}};
  Function<Handle, PciInfo*> pci{library_, {"nvmlDeviceGetPciInfo_v3", "nvmlDeviceGetPciInfo_v2"}};
  Function<Handle, int*, int*> capability{library_, {"nvmlDeviceGetCudaComputeCapability"}};
  Function<Handle, MemoryV1*> memory_v1{library_, {"nvmlDeviceGetMemoryInfo"}};
  Function<Handle, MemoryV2*> memory_v2{library_, {"nvmlDeviceGetMemoryInfo_v2"}};
  Function<Handle, Utilization*> utilization{library_, {"nvmlDeviceGetUtilizationRates"}};
  Function<Handle, unsigned*> milliwatts{library_, {"nvmlDeviceGetPowerUsage"}};
  Function<Handle, std::uint64_t*> millijoules{library_, {"nvmlDeviceGetTotalEnergyConsumption"}};
  Function<Handle, unsigned*> limit_milliwatts{library_, {"nvmlDeviceGetEnforcedPowerLimit"}};
  Function<Handle, int, unsigned*> megahertz{library_, {"nvmlDeviceGetClockInfo"}};
  Function<Handle, Temperature*> temperature{library_, {"nvmlDeviceGetTemperatureV"}};
  Function<Handle, int, unsigned*> older_temperature{library_, {"nvmlDeviceGetTemperature"}};
  Function<Handle, std::uint64_t*> throttle_bits{
      library_,
      {"nvmlDeviceGetCurrentClocksEventReasons", "nvmlDeviceGetCurrentClocksThrottleReasons"}};
  Function<Handle, unsigned*, unsigned*> mig_mode{library_, {"nvmlDeviceGetMigMode"}};
  Function<Handle, unsigned*> mig_slots{library_, {"nvmlDeviceGetMaxMigDeviceCount"}};
  Function<Handle, unsigned, Handle*> mig_handle{library_, {"nvmlDeviceGetMigDeviceHandleByIndex"}};
  Function<Handle, unsigned*> gpu_instance{library_, {"nvmlDeviceGetGpuInstanceId"}};
  Function<Handle, unsigned*> compute_instance{library_, {"nvmlDeviceGetComputeInstanceId"}};
};

}  // namespace hiwater::nvml
