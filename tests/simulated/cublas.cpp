// libcublas.so.13, as far as making a handle, which allocates (pytorch/pytorch#116184).

#include <cuda.h>

extern "C" int cublasCreate_v2(CUdeviceptr* handle) {
  return cuMemAlloc(handle, std::size_t{8} << 20U) == CUDA_SUCCESS ? 0 : 3;
}
