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
  int l2_size_attribute() const { return is_hip_ ? 19 : 38; }

  /// For CUDA this retains the device's primary context, which the runtime uses too.
  void make_current(int device) const;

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
  Call<std::size_t*, std::size_t*> memory_info{library_,
                                               {named("cuMemGetInfo_v2", "hipMemGetInfo")}};
  Call<int*> current_device{library_, {named("cuCtxGetDevice", "hipGetDevice")}};
  Call<int*, int, int> device_attribute{library_,
                                        {named("cuDeviceGetAttribute", "hipDeviceGetAttribute")}};
  Call<void*, unsigned char, std::size_t, void*> enqueue_fill{
      library_, {named("cuMemsetD8Async", "hipMemsetD8Async")}};
  Call<void**, unsigned> create_event{library_,
                                      {named("cuEventCreate", "hipEventCreateWithFlags")}};
  Call<void*> destroy_event{library_, {named("cuEventDestroy_v2", "hipEventDestroy")}};
  Call<void*, void*> record_event{library_, {named("cuEventRecord", "hipEventRecord")}};
  Call<float*, void*, void*> elapsed_milliseconds{
      library_, {named("cuEventElapsedTime_v2", "hipEventElapsedTime"), "cuEventElapsedTime"}};
  Call<void*> synchronize_stream{library_, {named("cuStreamSynchronize", "hipStreamSynchronize")}};
  Call<void*, void (*)(void*, int, void*), void*, unsigned> add_callback{
      library_, {named("cuStreamAddCallback", "hipStreamAddCallback")}};

  // CUDA only.
  Call<Uuid*, int> uuid{library_, {"cuDeviceGetUuid_v2", "cuDeviceGetUuid"}};
  Call<void**, int> retain_context{library_, {"cuDevicePrimaryCtxRetain"}};
  Call<int> release_context{library_,
                            {"cuDevicePrimaryCtxRelease_v2", "cuDevicePrimaryCtxRelease"}};
  Call<void*> set_context{library_, {"cuCtxSetCurrent"}};

  // HIP only.
  Call<int> set_device{library_, {"hipSetDevice"}};
};

}  // namespace hiwater
