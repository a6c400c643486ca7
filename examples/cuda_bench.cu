#include <hiwater/bench.hpp>

__global__ void scale_kernel(float* x) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  x[i] = 0.5f * x[i] + 1;
}

void scale(hiwater::State& state) {
  const auto count = state.param<unsigned>("n");
  float* data = nullptr;
  if (cudaMalloc(&data, count * sizeof(float)) != cudaSuccess)
    state.skip("there is no CUDA device");
  cudaStream_t stream = nullptr;
  cudaStreamCreate(&stream);

  state.bytes(2.0 * count * sizeof(float));
  state.run(hiwater::cuda_stream(stream),
            [&] { scale_kernel<<<count / 256, 256, 0, stream>>>(data); });

  cudaStreamDestroy(stream);
  cudaFree(data);
}
HIWATER_BENCH(scale).axis("n", {1 << 20, 1 << 26}).hot().cold();
