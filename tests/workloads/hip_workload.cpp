// Programs for the simulated HIP runtime. A comment "@name" marks the line that a test expects.

#include <hip/hip_runtime_api.h>

#include <cerrno>

#include "named.hpp"

namespace {

void* block = nullptr;

void succeed(hipError_t status) { require(status == hipSuccess); }

void kinds() {
  std::size_t pitch = 0;
  hipPitchedPtr volume{};
  succeed(hipMalloc(&block, 5 * mib));                             // @plain
  succeed(hipMallocManaged(&block, 4 * mib, hipMemAttachGlobal));  // @managed
  succeed(hipMallocAsync(&block, 3 * mib, nullptr));               // @async
  succeed(hipMalloc3D(&volume, {1000, 10, 3}));                    // @volume
  succeed(hipMallocPitch(&block, &pitch, 1000, 10));               // @pitch
}

void clean() {
  errno = EDOM;
  succeed(hipMalloc(&block, 5 * mib));
  require(errno == EDOM);
  succeed(hipFreeAsync(block, nullptr));
  require(hipFree(block) == hipErrorInvalidValue);
  require(hipMalloc(&block, std::size_t{1} << 40U) == hipErrorOutOfMemory);
  succeed(hipMalloc(&block, 2 * mib));
  succeed(hipDeviceReset());
}

void reset() {
  succeed(hipMallocAsync(&block, 3 * mib, nullptr));
  succeed(hipDeviceReset());
}

void capture() {
  auto* const stream = reinterpret_cast<hipStream_t>(7);
  succeed(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
  succeed(hipMallocAsync(&block, 3 * mib, stream));
  succeed(hipFreeAsync(block, stream));
}

hipArray* new_array() {
  hipArray* array = nullptr;
  const hipChannelFormatDesc format{};
  succeed(hipMallocArray(&array, &format, 1000, 10, 0));
  return array;
}

}  // namespace

int main(int argc, char** argv) {
  return run_named(argc, argv,
                   {{"kinds", kinds},
                    {"clean", clean},
                    {"reset", reset},
                    {"capture", capture},
                    {"array-kept", [] { new_array(); }},
                    {"array-freed", [] { succeed(hipFreeArray(new_array())); }}});
}
