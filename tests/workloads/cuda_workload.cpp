// Programs for the simulated CUDA driver. A comment "@name" marks the line that a test expects.

#include <cuda.h>
#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <latch>
#include <string_view>
#include <thread>

#include "named.hpp"

extern "C" int cublasCreate_v2(CUdeviceptr* handle);

namespace rmm {
inline namespace v26_10 {
namespace mr::detail {
[[gnu::noinline]] void pool_memory_resource_impl() {
  CUdeviceptr block = 0;
  require(cuMemAlloc(&block, 40 * mib) == CUDA_SUCCESS);
}
}  // namespace mr::detail
}  // namespace v26_10
}  // namespace rmm

namespace c10::cuda::CUDACachingAllocator {
[[gnu::noinline]] void grow_pool() {
  CUdeviceptr block = 0;
  require(cuMemAlloc(&block, 20 * mib) == CUDA_SUCCESS);
}
}  // namespace c10::cuda::CUDACachingAllocator

namespace {

CUdeviceptr block = 0;

CUarray new_array() {
  const CUDA_ARRAY_DESCRIPTOR shape{1024, 1024, CU_AD_FORMAT_UNSIGNED_INT8, 1};
  CUarray array = nullptr;
  require(cuArrayCreate(&array, &shape) == CUDA_SUCCESS);
  return array;
}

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

void handle_for_each_thread() {
  std::array<std::jthread, 4> workers;
  static std::latch all_made(workers.size());
  for (std::jthread& worker : workers) {
    worker = std::jthread([] {
      CUdeviceptr handle = 0;
      cublasCreate_v2(&handle);
      all_made.arrive_and_wait();
    });
  }
}

void handle_for_each_call() {
  std::array<CUcontext, 2> in_turns{};
  for (CUcontext& context : in_turns) cuCtxCreate(&context, nullptr, 0, 0);
  const volatile int calls = 5;  // Or the loop is unrolled into five stacks.
  for (int i = 0; i < calls; ++i) {
    cuCtxSetCurrent(in_turns.at(i % 2));
    cublasCreate_v2(&block);  // @again
  }
}

void host_memory() {
  CUmemGenericAllocationHandle handle = 0;
  CUmemAllocationProp kind{.location = {CU_MEM_LOCATION_TYPE_HOST_NUMA}};
  cuMemCreate(&handle, 4 * mib, &kind, 0);
  kind.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  cuMemCreate(&handle, 2 * mib, &kind, 0);  // @on-device
}

CUstream stream_numbered(std::uintptr_t number) { return reinterpret_cast<CUstream>(number << 8U); }

/// What counts is the stream, whichever thread calls.
void capture() {
  CUstream first = stream_numbered(1);
  CUstream joined = stream_numbered(2);
  CUstream apart = stream_numbered(3);
  CUgraph graph = nullptr;
  CUevent fork = nullptr;
  cuEventCreate(&fork, 0);
  cuStreamBeginCapture(first, CU_STREAM_CAPTURE_MODE_RELAXED);
  cuEventRecord(fork, first);
  cuStreamWaitEvent(joined, fork, 0);
  for (CUstream stream : {first, joined}) {
    std::thread([&] { cuMemAllocAsync(&block, 40 * mib, stream); }).join();
    cuMemFreeAsync(block, stream);
  }
  cuMemAllocAsync(&block, 3 * mib, apart);  // @beside-capture
  cuStreamEndCapture(first, &graph);
  cuMemAllocAsync(&block, 2 * mib, joined);  // @after-capture
}

/// Makes three allocation nodes, each in its own way, and frees all but the one named.
void graph_nodes(std::string_view kept) {
  CUgraph graph = nullptr;
  CUgraphNode made = nullptr;
  cuStreamBeginCapture(stream_numbered(1), CU_STREAM_CAPTURE_MODE_GLOBAL);
  cuMemAllocAsync(&block, mib, stream_numbered(1));
  cuStreamEndCapture(stream_numbered(1), &graph);
  if (kept != "captured") cuGraphAddMemFreeNode(&made, graph, nullptr, 0, block);

  CUDA_MEM_ALLOC_NODE_PARAMS allocation{};
  cuGraphAddMemAllocNode(&made, graph, nullptr, 0, &allocation);
  if (kept != "typed") cuMemFree(allocation.dptr);

  CUgraphNodeParams node{CU_GRAPH_NODE_TYPE_MEM_ALLOC};
  cuGraphAddNode(&made, graph, nullptr, nullptr, 0, &node);
  node.type = CU_GRAPH_NODE_TYPE_MEM_FREE;
  node.free.dptr = node.alloc.dptr;
  if (kept != "general") cuGraphAddNode(&made, graph, nullptr, nullptr, 0, &node);
}

/// The child frees its copy of the parent's address, which must not settle the parent's leak.
void forks() {
  cuMemAlloc(&block, 2 * mib);  // @parent
  if (::fork() == 0) {
    cuMemFree(block);
    cuMemAlloc(&block, mib);  // @child
    ::_exit(0);
  }
  ::wait(nullptr);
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
                    {"handle-for-each-thread", handle_for_each_thread},
                    {"handle-for-each-call", handle_for_each_call},
                    {"host-memory", host_memory},
                    {"capture", capture},
                    {"graph-keeps-none", [] { graph_nodes(""); }},
                    {"graph-keeps-captured", [] { graph_nodes("captured"); }},
                    {"graph-keeps-typed", [] { graph_nodes("typed"); }},
                    {"graph-keeps-general", [] { graph_nodes("general"); }},
                    {"forks", forks},
                    {"array-kept", [] { new_array(); }},
                    {"array-freed", [] { cuArrayDestroy(new_array()); }},
                    {"rmm", rmm::mr::detail::pool_memory_resource_impl},
                    {"torch", c10::cuda::CUDACachingAllocator::grow_pool}});
}
