#include <cuda.h>
#include <gtest/gtest.h>
#include <hip/hip_runtime_api.h>

#include "probe/runtime/cuda_api.hpp"
#include "support/same_layout.hpp"

namespace hiwater {
namespace {

#define TEXT_OF(name) #name

// cuda.h turns a plain name into that of the current version, which is the one that we must ask
// for.
#define EXPECT_CALLS(member, function)                 \
  EXPECT_STREQ(api.member.name(), TEXT_OF(function));  \
  EXPECT_EQ(sizes_in(decltype(api.member)::Pointer{}), \
            sizes_in(static_cast<decltype(&(function))>(nullptr)))

CudaApi names_in(CudaApi::Dialect dialect) {
  return {SharedLibrary::open("libc.so.6").value(), dialect};
}

TEST(CudaDeclarations, MatchNvidiasHeader) {
  const CudaApi api = names_in(CudaApi::Dialect::cuda);
  EXPECT_CALLS(init, cuInit);
  EXPECT_CALLS(device_count, cuDeviceGetCount);
  EXPECT_CALLS(device_at, cuDeviceGet);
  EXPECT_CALLS(device_name, cuDeviceGetName);
  EXPECT_CALLS(pci_address, cuDeviceGetPCIBusId);
  EXPECT_CALLS(allocate, cuMemAlloc);
  EXPECT_CALLS(free, cuMemFree);
  EXPECT_CALLS(memory_info, cuMemGetInfo);
  EXPECT_CALLS(current_device, cuCtxGetDevice);
  EXPECT_CALLS(device_attribute, cuDeviceGetAttribute);
  EXPECT_CALLS(enqueue_fill, cuMemsetD8Async);
  EXPECT_CALLS(create_event, cuEventCreate);
  EXPECT_CALLS(destroy_event, cuEventDestroy);
  EXPECT_CALLS(record_event, cuEventRecord);
  EXPECT_CALLS(elapsed_milliseconds, cuEventElapsedTime);
  EXPECT_CALLS(synchronize_stream, cuStreamSynchronize);
  EXPECT_CALLS(add_callback, cuStreamAddCallback);
  EXPECT_EQ(api.l2_size_attribute(), CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE);
  EXPECT_CALLS(uuid, cuDeviceGetUuid_v2);
  EXPECT_CALLS(retain_context, cuDevicePrimaryCtxRetain);
  EXPECT_CALLS(release_context, cuDevicePrimaryCtxRelease);
  EXPECT_CALLS(set_context, cuCtxSetCurrent);
  EXPECT_EQ(sizeof(CudaApi::Uuid), sizeof(CUuuid));
}

TEST(HipDeclarations, MatchAmdsHeader) {
  const CudaApi api = names_in(CudaApi::Dialect::hip);
  EXPECT_CALLS(init, hipInit);
  EXPECT_CALLS(device_count, hipGetDeviceCount);
  EXPECT_CALLS(device_at, hipDeviceGet);
  EXPECT_CALLS(device_name, hipDeviceGetName);
  EXPECT_CALLS(pci_address, hipDeviceGetPCIBusId);
  EXPECT_CALLS(free, hipFree);
  EXPECT_CALLS(memory_info, hipMemGetInfo);
  EXPECT_CALLS(current_device, hipGetDevice);
  EXPECT_CALLS(device_attribute, hipDeviceGetAttribute);
  EXPECT_CALLS(enqueue_fill, hipMemsetD8Async);
  EXPECT_CALLS(create_event, hipEventCreateWithFlags);
  EXPECT_CALLS(destroy_event, hipEventDestroy);
  EXPECT_CALLS(record_event, hipEventRecord);
  EXPECT_CALLS(elapsed_milliseconds, hipEventElapsedTime);
  EXPECT_CALLS(synchronize_stream, hipStreamSynchronize);
  EXPECT_CALLS(add_callback, hipStreamAddCallback);
  EXPECT_EQ(api.l2_size_attribute(), hipDeviceAttributeL2CacheSize);
  EXPECT_CALLS(set_device, hipSetDevice);
  // hipMalloc is overloaded, so it has no one type to take.
  static_assert(
      std::is_same_v<decltype(hipMalloc(std::declval<void**>(), std::size_t{})), hipError_t>);
}

}  // namespace
}  // namespace hiwater
