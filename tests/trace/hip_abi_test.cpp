#include "inject/gpu/hip_abi.hpp"

#include <gtest/gtest.h>
#include <hip/hip_runtime_api.h>

#include "support/same_layout.hpp"

namespace hiwater::hip {
namespace {

#define EXPECT_SIGNATURE(Ours, Theirs) \
  EXPECT_EQ(sizes_in(static_cast<Ours*>(nullptr)), sizes_in(static_cast<Theirs>(nullptr)))

TEST(HipInterposers, MatchAmdsHeader) {
  // The header adds templates to these names. The cast compiles only if the C function is so.
#define OVERLOAD(function, ...) decltype(static_cast<hipError_t (*)(__VA_ARGS__)>(function))
  EXPECT_SIGNATURE(Malloc, OVERLOAD(hipMalloc, void**, size_t));
  EXPECT_SIGNATURE(MallocWithFlags, OVERLOAD(hipMallocManaged, void**, size_t, unsigned));
  EXPECT_SIGNATURE(MallocAsync, OVERLOAD(hipMallocAsync, void**, size_t, hipStream_t));
  EXPECT_SIGNATURE(MallocFromPoolAsync,
                   OVERLOAD(hipMallocFromPoolAsync, void**, size_t, hipMemPool_t, hipStream_t));
  EXPECT_SIGNATURE(MallocPitch, OVERLOAD(hipMallocPitch, void**, size_t*, size_t, size_t));
  EXPECT_SIGNATURE(MallocWithFlags, decltype(&hipExtMallocWithFlags));
  EXPECT_SIGNATURE(MemAllocPitch, decltype(&hipMemAllocPitch));
  EXPECT_SIGNATURE(MallocArray, decltype(&hipMallocArray));
  EXPECT_SIGNATURE(Malloc3DArray, decltype(&hipMalloc3DArray));
  EXPECT_SIGNATURE(MallocMipmappedArray, decltype(&hipMallocMipmappedArray));
  EXPECT_SIGNATURE(ArrayCreate, decltype(&hipArrayCreate));
  EXPECT_SIGNATURE(ArrayCreate, decltype(&hipArray3DCreate));
  EXPECT_SIGNATURE(MipmappedArrayCreate, decltype(&hipMipmappedArrayCreate));
  EXPECT_SIGNATURE(Free, decltype(&hipFreeArray));
  EXPECT_SIGNATURE(Free, decltype(&hipArrayDestroy));
  EXPECT_SIGNATURE(Free, decltype(&hipFreeMipmappedArray));
  EXPECT_SIGNATURE(Free, decltype(&hipMipmappedArrayDestroy));
  EXPECT_SIGNATURE(Malloc3D, decltype(&hipMalloc3D));
  EXPECT_SIGNATURE(Free, decltype(&hipFree));
  EXPECT_SIGNATURE(FreeAsync, decltype(&hipFreeAsync));
  EXPECT_SIGNATURE(MemCreate, decltype(&hipMemCreate));
  EXPECT_SIGNATURE(MemRetain, decltype(&hipMemRetainAllocationHandle));
  EXPECT_SIGNATURE(Free, decltype(&hipMemRelease));
  EXPECT_SIGNATURE(MemMap, decltype(&hipMemMap));
  EXPECT_SIGNATURE(MemUnmap, decltype(&hipMemUnmap));
  EXPECT_SIGNATURE(DeviceReset, decltype(&hipDeviceReset));
  EXPECT_SIGNATURE(GetDevice, decltype(&hipGetDevice));
  EXPECT_SIGNATURE(StreamIsCapturing, decltype(&hipStreamIsCapturing));
  EXPECT_SAME_CONSTANT(capture_active, hipStreamCaptureStatusActive);
  EXPECT_EQ(sizeof(PitchedPointer), sizeof(hipPitchedPtr));
  EXPECT_SAME_FIELD(PitchedPointer, pitch, hipPitchedPtr, pitch);
  EXPECT_SAME_FIELD(Extent, height, hipExtent, height);
  EXPECT_SAME_FIELD(Extent, depth, hipExtent, depth);
  EXPECT_SAME_CONSTANT(out_of_memory, hipErrorOutOfMemory);
  EXPECT_SAME_CONSTANT(shared_object_symbol_not_found, hipErrorSharedObjectSymbolNotFound);
}

}  // namespace
}  // namespace hiwater::hip
