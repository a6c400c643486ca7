// libcudart.so.13, as far as the hardware suite's program and PyTorch's allocator use it. Like the
// real one, it starts the driver at the first call, and lets go of its context in an exit handler.
// Its four devices have a context each, and share one memory.

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <cstdint>
#include <cstdlib>
#include <utility>

namespace {

thread_local int current_device = 0;
thread_local cudaError_t last_error = cudaSuccess;

template <class Function, class... Arguments>
cudaError_t through(Function function, Arguments... arguments) {
  CUcontext context = nullptr;
  cuInit(0);
  cuDevicePrimaryCtxRetain(&context, current_device);
  cuCtxSetCurrent(context);
  [[maybe_unused]] static const int started = std::atexit([] { cuDevicePrimaryCtxRelease(0); });
  return static_cast<cudaError_t>(function(arguments...));
}

CUdeviceptr* place(void** block) { return reinterpret_cast<CUdeviceptr*>(block); }
CUdeviceptr address(void* block) { return reinterpret_cast<CUdeviceptr>(block); }

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
cudaError_t cudaMalloc(void** block, size_t bytes) {
  return through(cuMemAlloc, place(block), bytes);
}
cudaError_t cudaMallocManaged(void** block, size_t bytes, unsigned flags) {
  return through(cuMemAllocManaged, place(block), bytes, flags);
}
cudaError_t cudaMallocAsync(void** block, size_t bytes, cudaStream_t stream) {
  return through(cuMemAllocAsync, place(block), bytes, stream);
}
cudaError_t cudaFree(void* block) { return through(cuMemFree, address(block)); }
cudaError_t cudaFreeAsync(void* block, cudaStream_t stream) {
  return through(cuMemFreeAsync, address(block), stream);
}
cudaError_t cudaStreamCreate(cudaStream_t* stream) {
  return *stream = reinterpret_cast<cudaStream_t>(7), cudaSuccess;
}
cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode) {
  return through(cuStreamBeginCapture, stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
}
cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  return through(cuStreamEndCapture, stream, graph);
}
cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t*, cudaGraph_t, unsigned long long) {
  return cudaSuccess;
}
cudaError_t cudaGraphLaunch(cudaGraphExec_t, cudaStream_t) { return cudaSuccess; }
cudaError_t cudaDeviceSynchronize() { return through(cuCtxSynchronize); }
cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned, int) {
  static std::uintptr_t last = 0x1000;
  return *stream = reinterpret_cast<cudaStream_t>(last += 0x100), cudaSuccess;
}
cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* most) {
  return *least = 0, *most = -1, cudaSuccess;
}
cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  return through(cuStreamIsCapturing, stream, reinterpret_cast<CUstreamCaptureStatus*>(status));
}
cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode*) { return cudaSuccess; }
cudaError_t cudaLaunchKernel(const void*, dim3, dim3 block, void**, size_t, cudaStream_t) {
  return block.x > 1024 ? last_error = cudaErrorInvalidConfiguration : cudaSuccess;
}
cudaError_t cudaGetLastError() { return std::exchange(last_error, cudaSuccess); }
const char* cudaGetErrorString(cudaError_t error) {
  return error == cudaErrorInvalidConfiguration ? "invalid configuration argument"
                                                : "unknown error";
}
cudaError_t cudaGetDeviceCount(int* count) { return *count = 4, cudaSuccess; }
cudaError_t cudaGetDevice(int* device) { return *device = current_device, cudaSuccess; }
cudaError_t cudaSetDevice(int device) { return current_device = device, through(cuInit, 0); }
cudaError_t cudaDriverGetVersion(int* version) { return *version = CUDA_VERSION, cudaSuccess; }
cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
  return through(cuMemGetInfo, free, total);
}
cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int) {
  size_t free = 0;
  *properties = {};
  properties->major = 9;
  return static_cast<cudaError_t>(cuMemGetInfo(&free, &properties->totalGlobalMem));
}
// Its name in release 12, whose struct is a little longer and starts alike.
extern "C" cudaError_t cudaGetDeviceProperties_v2(cudaDeviceProp* properties, int device) {
  return cudaGetDeviceProperties(properties, device);
}
// PyTorch fetches many functions before it words a failure, and then calls none of them.
cudaError_t cudaGetDriverEntryPointByVersion(const char*, void** function, unsigned,
                                             unsigned long long,
                                             cudaDriverEntryPointQueryResult* found) {
  if (found) *found = cudaDriverEntryPointSuccess;
  return *function = reinterpret_cast<void*>(+[] { return CUDA_ERROR_NOT_SUPPORTED; }), cudaSuccess;
}
// Autograd's threads record events, and copy. There is nothing in the memory to move.
cudaError_t cudaMemcpyAsync(void*, const void*, size_t, cudaMemcpyKind, cudaStream_t) {
  return cudaSuccess;
}
cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned) {
  return *event = reinterpret_cast<cudaEvent_t>(9), cudaSuccess;
}
cudaError_t cudaEventRecord(cudaEvent_t, cudaStream_t) { return cudaSuccess; }
cudaError_t cudaEventDestroy(cudaEvent_t) { return cudaSuccess; }
cudaError_t cudaStreamWaitEvent(cudaStream_t, cudaEvent_t, unsigned) { return cudaSuccess; }
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
