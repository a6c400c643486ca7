// libamdhip64.so.5 with one device. With HIP_SIMULATION=1 it keeps card0 of an invented /sys in
// step.

#include <hip/hip_runtime_api.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <string>
#include <utility>

#include "device_memory.hpp"
#include "device_stream.hpp"

using simulated::stream;

namespace {

simulated::DeviceMemory device_memory;
hipStream_t captured_stream = nullptr;
thread_local hipError_t last_error = hipSuccess;

hipError_t publish() {
  if (!std::getenv("HIP_SIMULATION")) return hipSuccess;
  const std::string process = "/sys/class/kfd/kfd/proc/" + std::to_string(::getpid());
  ::mkdir(process.c_str(), 0755);
  std::ofstream(process + "/vram_1000") << device_memory.used();
  std::ofstream("/sys/class/drm/card0/device/mem_info_vram_used")
      << (1U << 30U) + device_memory.used();
  return hipSuccess;
}

hipError_t take(void** address, std::size_t bytes) {
  *address = reinterpret_cast<void*>(device_memory.allocate(bytes));
  return *address ? publish() : hipErrorOutOfMemory;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
hipError_t hipInit(unsigned) { return hipSuccess; }
hipError_t hipGetDeviceCount(int* count) { return *count = 1, hipSuccess; }
hipError_t hipDeviceGet(hipDevice_t* device, int ordinal) { return *device = ordinal, hipSuccess; }
hipError_t hipGetDevice(int* device) { return *device = 0, hipSuccess; }
hipError_t hipSetDevice(int) { return hipSuccess; }
hipError_t hipDeviceReset() { return hipSuccess; }
hipError_t hipDeviceGetName(char* name, int size, hipDevice_t) {
  return std::snprintf(name, size, "Simulated Radeon"), hipSuccess;
}
hipError_t hipDeviceGetPCIBusId(char* address, int size, int) {
  return std::snprintf(address, size, "0000:03:00.0"), hipSuccess;
}
hipError_t hipMemGetInfo(size_t* free, size_t* total) {
  *total = simulated::DeviceMemory::capacity;
  *free = *total - device_memory.used();
  return hipSuccess;
}

hipError_t hipDeviceGetAttribute(int* value, hipDeviceAttribute_t, int) {
  return *value = 1 << 20, hipSuccess;
}
hipError_t hipMemsetD8Async(hipDeviceptr_t, unsigned char, size_t bytes, hipStream_t) {
  return stream().fill(bytes), hipSuccess;
}
hipError_t hipEventCreateWithFlags(hipEvent_t* event, unsigned) {
  return *event = stream().new_event<hipEvent_t>(), hipSuccess;
}
hipError_t hipEventDestroy(hipEvent_t) { return hipSuccess; }
hipError_t hipEventRecord(hipEvent_t event, hipStream_t) {
  return stream().record(event), hipSuccess;
}
hipError_t hipEventElapsedTime(float* milliseconds, hipEvent_t start, hipEvent_t end) {
  return *milliseconds = simulated::DeviceStream::milliseconds_between(start, end), hipSuccess;
}
hipError_t hipStreamSynchronize(hipStream_t) { return stream().synchronize(), hipSuccess; }
hipError_t hipStreamAddCallback(hipStream_t handle, hipStreamCallback_t callback, void* data,
                                unsigned) {
  return stream().add([=] { callback(handle, hipSuccess, data); }), hipSuccess;
}

hipError_t hipStreamBeginCapture(hipStream_t handle, hipStreamCaptureMode) {
  return captured_stream = handle, hipSuccess;
}
hipError_t hipStreamIsCapturing(hipStream_t handle, hipStreamCaptureStatus* status) {
  *status = handle == captured_stream ? hipStreamCaptureStatusActive : hipStreamCaptureStatusNone;
  return hipSuccess;
}

hipError_t hipMalloc(void** address, size_t bytes) { return take(address, bytes); }
hipError_t hipMallocManaged(void** address, size_t bytes, unsigned) { return take(address, bytes); }
hipError_t hipMallocAsync(void** address, size_t bytes, hipStream_t) {
  return take(address, bytes);
}
// Through the public name, so that an interposer sees one allocation twice unless it takes care.
hipError_t hipMallocPitch(void** address, size_t* pitch, size_t width, size_t height) {
  *pitch = simulated::pitch_for(width);
  return hipMalloc(address, *pitch * height);
}
hipError_t hipMalloc3D(hipPitchedPtr* block, hipExtent extent) {
  return hipMallocPitch(&block->ptr, &block->pitch, extent.width, extent.height * extent.depth);
}
hipError_t hipFree(void* address) {
  return device_memory.free(reinterpret_cast<std::uintptr_t>(address)) ? publish()
                                                                       : hipErrorInvalidValue;
}
hipError_t hipFreeAsync(void* address, hipStream_t) { return hipFree(address); }

hipError_t hipMallocArray(hipArray** array, const hipChannelFormatDesc*, size_t width, size_t,
                          unsigned) {
  return take(reinterpret_cast<void**>(array), width);
}
hipError_t hipFreeArray(hipArray* array) {
  return device_memory.free(reinterpret_cast<std::uintptr_t>(array)) ? publish()
                                                                     : hipErrorInvalidValue;
}

hipError_t hipLaunchKernel(const void*, dim3, dim3 block, void**, size_t, hipStream_t) {
  return block.x > 1024 ? last_error = hipErrorInvalidConfiguration : hipSuccess;
}
hipError_t hipGetLastError() { return std::exchange(last_error, hipSuccess); }
const char* hipGetErrorString(hipError_t) { return "invalid configuration argument"; }
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
