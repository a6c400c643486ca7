// libcudart.so.13, as far as the hardware suite's program uses it. Like the real one, it starts the
// driver at the first call, and lets go of its context in an exit handler.

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <cstdlib>

namespace {

template <class Function, class... Arguments>
cudaError_t through(Function function, Arguments... arguments) {
  [[maybe_unused]] static const int started = [] {
    CUcontext context = nullptr;
    cuInit(0);
    cuDevicePrimaryCtxRetain(&context, 0);
    cuCtxSetCurrent(context);
    return std::atexit([] { cuDevicePrimaryCtxRelease(0); });
  }();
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
cudaError_t cudaDeviceSynchronize() { return cudaSuccess; }
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
