// A case that launches a kernel as <<<…>>> does, with no look at the status. The header checks
// launches only under a GPU compiler, so this file claims to be compiled by one.

#ifdef FOR_HIP
#include <hip/hip_runtime_api.h>
#define __HIPCC__  // NOLINT(bugprone-reserved-identifier)
#else
#include <cuda.h>
#include <cuda_runtime_api.h>
#define __CUDACC__  // NOLINT(bugprone-reserved-identifier)
#endif

#include <hiwater/bench.hpp>

// The fill gives the stream work, so that only the launch's status can fail the case.
void launch(hiwater::State& state) {
  const dim3 block(state.param<unsigned>("threads"));
#ifdef FOR_HIP
  state.run(hiwater::hip_stream(), [&] {
    hiwater::keep(hipMemsetD8Async(nullptr, 0, 1'000'000, nullptr));
    hiwater::keep(hipLaunchKernel(nullptr, dim3(1), block, nullptr, 0, nullptr));
  });
#else
  state.run(hiwater::cuda_stream(), [&] {
    cuMemsetD8Async(0, 0, 1'000'000, nullptr);
    cudaLaunchKernel(nullptr, dim3(1), block, nullptr, 0, nullptr);
  });
#endif
}
HIWATER_BENCH(launch).axis("threads", {2048, 1024}).warmup(1).iterations(3);
