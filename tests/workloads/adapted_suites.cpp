// A Google Benchmark suite and a GoogleTest suite, each with its adapter: `adapted_suites
// bench|test`.

#include <cuda.h>

#include <hiwater/adapters/google_benchmark.hpp>
#include <hiwater/adapters/googletest.hpp>

void takes_32_mib(benchmark::State& state) {
  for ([[maybe_unused]] auto turn : state)
    benchmark::DoNotOptimize(std::vector<char>(32U << 20U, 1).data());
}
BENCHMARK(takes_32_mib)->Iterations(3);

TEST(Gpu, Frees) {
  CUdeviceptr block = 0;
  EXPECT_EQ(cuMemAlloc(&block, 8U << 20U), CUDA_SUCCESS);
  cuMemFree(block);
}

TEST(Gpu, Leaks) {
  CUdeviceptr block = 0;
  EXPECT_EQ(cuMemAlloc(&block, 8U << 20U), CUDA_SUCCESS);
}

int main(int argc, char** argv) {
  if (argc > 1 && argv[1] == std::string("bench")) {
    hiwater::BenchmarkMemoryManager memory;
    benchmark::RegisterMemoryManager(&memory);
    benchmark::Initialize(&argc, argv);
    return benchmark::RunSpecifiedBenchmarks() == 0 ? 1 : 0;
  }
  testing::InitGoogleTest(&argc, argv);
  testing::UnitTest::GetInstance()->listeners().Append(new hiwater::GpuLeakListener({0, 0}));
  return RUN_ALL_TESTS();
}
