#pragma once

// Our own declarations of the CUDA driver API, and of HIP, which mirrors it closely enough for one
// table. tests/probe/runtime_abi_test.cpp checks them against both vendors' headers.

#include <array>
#include <cstddef>
#include <memory>

#include "probe/runtime/runtime_call.hpp"

namespace hiwater {

class CudaApi {
  SharedLibrary library_;
  bool is_hip_;

  const char* named(const char* in_cuda, const char* in_hip) const {
    return is_hip_ ? in_hip : in_cuda;
  }

 public:
  enum class Dialect { cuda, hip };

  /// Loads and initialises the library.
  static Reading<std::shared_ptr<const CudaApi>> open(Dialect dialect);

  CudaApi(SharedLibrary library, Dialect dialect)
      : library_(library), is_hip_(dialect == Dialect::hip) {}

  bool is_hip() const { return is_hip_; }

  template <class... Arguments>
  using Call = RuntimeCall<int(Arguments...)>;
  using Uuid = std::array<unsigned char, 16>;

  Call<unsigned> init{library_, {named("cuInit", "hipInit")}};
  Call<int*> device_count{library_, {named("cuDeviceGetCount", "hipGetDeviceCount")}};
  Call<int*, int> device_at{library_, {named("cuDeviceGet", "hipDeviceGet")}};
  Call<char*, int, int> device_name{library_, {named("cuDeviceGetName", "hipDeviceGetName")}};
  Call<char*, int, int> pci_address{library_,
                                    {named("cuDeviceGetPCIBusId", "hipDeviceGetPCIBusId")}};
  Call<void**, std::size_t> allocate{library_, {named("cuMemAlloc_v2", "hipMalloc")}};
  Call<void*> free{library_, {named("cuMemFree_v2", "hipFree")}};
  Call<void*, unsigned char, std::size_t> fill{library_, {named("cuMemsetD8_v2", "hipMemsetD8")}};
  Call<std::size_t*, std::size_t*> memory_info{library_,
                                               {named("cuMemGetInfo_v2", "hipMemGetInfo")}};
  Call<> synchronize{library_, {named("cuCtxSynchronize", "hipDeviceSynchronize")}};

  // CUDA alone.
  Call<Uuid*, int> uuid{library_, {"cuDeviceGetUuid_v2", "cuDeviceGetUuid"}};
  Call<void**, int> retain_context{library_, {"cuDevicePrimaryCtxRetain"}};
  Call<int> release_context{library_,
                            {"cuDevicePrimaryCtxRelease_v2", "cuDevicePrimaryCtxRelease"}};
  Call<void*> set_context{library_, {"cuCtxSetCurrent"}};

  // HIP alone.
  Call<int> set_device{library_, {"hipSetDevice"}};
};

}  // namespace hiwater
