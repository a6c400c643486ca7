// Programs for the simulated CUDA driver. A comment "@name" marks the line that a test expects.

#include <cuda.h>

#include <array>
#include <thread>

#include "named.hpp"

namespace c10::cuda::CUDACachingAllocator {
[[gnu::noinline]] void grow_pool() {
  CUdeviceptr block = 0;
  require(cuMemAlloc(&block, 20 * mib) == CUDA_SUCCESS);
}
}  // namespace c10::cuda::CUDACachingAllocator

namespace {

CUdeviceptr block = 0;

void kinds() {
  std::size_t pitch = 0;
  cuMemAlloc(&block, 5 * mib);                                 // @plain
  cuMemAllocManaged(&block, 4 * mib, CU_MEM_ATTACH_GLOBAL);    // @managed
  cuMemAllocAsync(&block, 3 * mib, nullptr);                   // @async
  cuMemAllocFromPoolAsync(&block, 2 * mib, nullptr, nullptr);  // @pool
  cuMemAllocPitch(&block, &pitch, 1000, 10, 4);                // @pitch
}

void clean() {
  require(cuMemAlloc(&block, std::size_t{1} << 40U) == CUDA_ERROR_OUT_OF_MEMORY);
  cuMemAlloc(&block, 5 * mib);
  cuMemFree(block);
  require(cuMemFree(block) == CUDA_ERROR_INVALID_VALUE);
  cuMemAllocAsync(&block, 3 * mib, nullptr);
  cuMemFreeAsync(block, nullptr);
}

void failed_free() {
  cuMemAllocAsync(&block, mib, nullptr);  // @failed-free
  cuMemFreeAsync(block, reinterpret_cast<CUstream>(0xbad));
}

void virtual_memory() {
  constexpr CUdeviceptr range = 0x7000'0000'0000;
  std::array<CUmemGenericAllocationHandle, 3> handles{};
  cuMemCreate(handles.data(), 2 * mib, nullptr, 0);
  cuMemCreate(&handles[1], 4 * mib, nullptr, 0);
  cuMemCreate(&handles[2], 6 * mib, nullptr, 0);  // @still-mapped
  cuMemMap(range, 2 * mib, 0, handles[0], 0);
  cuMemMap(range + 2 * mib, 4 * mib, 0, handles[1], 0);
  cuMemMap(range + 6 * mib, 6 * mib, 0, handles[2], 0);
  for (const CUmemGenericAllocationHandle handle : handles) cuMemRelease(handle);
  cuMemUnmap(range, 6 * mib);
}

void contexts() {
  cuMemAlloc(&block, mib);  // @other-context
  CUcontext second = nullptr;
  cuCtxCreate(&second, nullptr, 0, 0);
  for (int i = 0; i < 1000; ++i) cuMemAlloc(&block, 1000);
  cuMemAllocAsync(&block, 2 * mib, nullptr);  // @outlives-context
  cuCtxDestroy(second);
}

void threads() {
  std::array<std::jthread, 4> workers;
  for (std::jthread& worker : workers) {
    worker = std::jthread([] {
      for (int i = 0; i < 50'000; ++i) {
        CUdeviceptr own = 0;
        cuMemAlloc(&own, 256);
        cuMemFree(own);
      }
    });
  }
}

}  // namespace

int main(int argc, char** argv) {
  CUcontext context = nullptr;
  cuInit(0);
  cuDevicePrimaryCtxRetain(&context, 0);
  cuCtxSetCurrent(context);
  std::atexit([] { cuDevicePrimaryCtxRelease(0); });  // As the CUDA runtime does.
  return run_named(argc, argv,
                   {{"kinds", kinds},
                    {"clean", clean},
                    {"failed-free", failed_free},
                    {"virtual", virtual_memory},
                    {"contexts", contexts},
                    {"threads", threads},
                    {"torch", c10::cuda::CUDACachingAllocator::grow_pool}});
}
