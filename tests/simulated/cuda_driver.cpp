// libcuda.so.1 with one device, which is device 0 of the simulated NVML.

#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <set>

#include "cuda_calls.hpp"
#include "device_memory.hpp"
#include "nvml_state.hpp"

namespace simulated {

CallbackHook callback_hook = nullptr;

namespace {

DeviceMemory& memory() {
  static auto* const outlives_exit_handlers = new DeviceMemory;
  return *outlives_exit_handlers;
}

thread_local CUcontext current_context = nullptr;
std::set<CUdevice> with_primary_context;
const auto primary_context = reinterpret_cast<CUcontext>(1);

CUresult take(unsigned long long* address, std::size_t bytes, bool is_managed = false) {
  const std::uintptr_t taken = memory().allocate(bytes, is_managed);
  if (taken != 0) *address = taken;
  return taken != 0 ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

/// cuda.h, of cuMemAllocAsync: under capture it makes a node, and the graph owns the allocation.
CUresult take_in(CUstream stream, unsigned long long* address, std::size_t bytes) {
  if (!is_captured(stream)) return take(address, bytes);
  return *address = new_graph_address(), CUDA_SUCCESS;
}

CUresult give_back(unsigned long long address) {
  return is_graph_address(address) || memory().free(address) ? CUDA_SUCCESS
                                                             : CUDA_ERROR_INVALID_VALUE;
}

CUresult end_context(CUcontext context) {
  CUpti_ResourceData data{};
  data.context = context;
  if (callback_hook) {
    callback_hook(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING, &data);
  }
  return CUDA_SUCCESS;
}

}  // namespace

CUresult with_callbacks(CUpti_CallbackId id, const void* parameters,
                        const std::function<CUresult()>& work) {
  CUresult result = CUDA_SUCCESS;
  std::uint64_t correlation = 0;
  CUpti_CallbackData data{};
  data.functionParams = parameters;
  data.context = current_context;
  data.correlationData = &correlation;
  data.callbackSite = CUPTI_API_ENTER;
  if (callback_hook) callback_hook(CUPTI_CB_DOMAIN_DRIVER_API, id, &data);
  result = work();
  set_own_memory(memory().used(), memory().managed());
  data.callbackSite = CUPTI_API_EXIT;
  data.functionReturnValue = &result;
  if (callback_hook) callback_hook(CUPTI_CB_DOMAIN_DRIVER_API, id, &data);
  return result;
}

}  // namespace simulated

using namespace simulated;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
CUresult cuInit(unsigned) {
  static const bool injected = [] {
    const char* path = std::getenv("CUDA_INJECTION64_PATH");
    void* library = path ? ::dlopen(path, RTLD_NOW) : nullptr;
    void* start = library ? ::dlsym(library, "InitializeInjection") : nullptr;
    return start && reinterpret_cast<int (*)()>(start)() != 0;
  }();
  static_cast<void>(injected);
  return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int* version) {
  const char* given = std::getenv("CUDA_SIMULATION_VERSION");
  return *version = given ? int(std::strtol(given, nullptr, 10)) : CUDA_VERSION, CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int* count) { return *count = 1, CUDA_SUCCESS; }
CUresult cuDeviceGet(CUdevice* device, int ordinal) { return *device = ordinal, CUDA_SUCCESS; }
CUresult cuDeviceGetName(char* name, int size, CUdevice) {
  return std::snprintf(name, size, "Simulated H100"), CUDA_SUCCESS;
}
CUresult cuDeviceGetPCIBusId(char* address, int size, CUdevice) {
  return std::snprintf(address, size, "0000:3B:00.0"), CUDA_SUCCESS;
}
CUresult cuDeviceGetUuid_v2(CUuuid* uuid, CUdevice) {
  return std::memcpy(uuid, "\x0a\x1b\x2c\x3d\0\0\x40\0\x80\0\0\0\0\0\0", sizeof *uuid),
         CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  with_primary_context.insert(device);
  return *context = reinterpret_cast<CUcontext>(std::uintptr_t(device) << device_shift | 1U),
         CUDA_SUCCESS;
}
CUresult cuDevicePrimaryCtxRelease_v2(CUdevice) { return end_context(primary_context); }
CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned* flags, int* active) {
  return *flags = 0, *active = with_primary_context.contains(device), CUDA_SUCCESS;
}
CUresult cuCtxCreate_v4(CUcontext* context, CUctxCreateParams*, unsigned, CUdevice) {
  static std::uintptr_t last = 1;
  return *context = current_context = reinterpret_cast<CUcontext>(++last), CUDA_SUCCESS;
}
CUresult cuCtxDestroy_v2(CUcontext context) { return end_context(context); }
CUresult cuCtxSetCurrent(CUcontext context) { return current_context = context, CUDA_SUCCESS; }
CUresult cuCtxGetDevice(CUdevice* device) {
  *device = 0;
  return current_context ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT;
}

CUresult cuMemGetInfo_v2(size_t* free, size_t* total) {
  *total = DeviceMemory::capacity;
  *free = *total - memory().used();
  return CUDA_SUCCESS;
}

CUresult cuMemAlloc_v2(CUdeviceptr* address, size_t bytes) {
  return TRACED(cuMemAlloc_v2, take(address, bytes), address, bytes);
}
CUresult cuMemAllocPitch_v2(CUdeviceptr* address, size_t* pitch, size_t width, size_t height,
                            unsigned element) {
  return TRACED(cuMemAllocPitch_v2, take(address, (*pitch = pitch_for(width)) * height), address,
                pitch, width, height, element);
}
CUresult cuArrayCreate_v2(CUarray* array, const CUDA_ARRAY_DESCRIPTOR* shape) {
  return TRACED(cuArrayCreate_v2,
                take(reinterpret_cast<CUdeviceptr*>(array), shape->Width * shape->Height), array,
                shape);
}
CUresult cuArrayDestroy(CUarray array) { return TRACED(cuArrayDestroy, CUDA_SUCCESS, array); }
CUresult cuMemAllocManaged(CUdeviceptr* address, size_t bytes, unsigned flags) {
  return TRACED(cuMemAllocManaged, take(address, bytes, true), address, bytes, flags);
}
CUresult cuMemAllocAsync(CUdeviceptr* address, size_t bytes, CUstream stream) {
  return TRACED(cuMemAllocAsync, take_in(stream, address, bytes), address, bytes, stream);
}
CUresult cuMemAllocFromPoolAsync(CUdeviceptr* address, size_t bytes, CUmemoryPool pool,
                                 CUstream stream) {
  return TRACED(cuMemAllocFromPoolAsync, take_in(stream, address, bytes), address, bytes, pool,
                stream);
}
CUresult cuMemPoolCreate(CUmemoryPool* pool, const CUmemPoolProps* properties) {
  static std::uintptr_t last = 0x100;
  return TRACED(cuMemPoolCreate, (*pool = reinterpret_cast<CUmemoryPool>(++last), CUDA_SUCCESS),
                pool, properties);
}
CUresult cuMemFree_v2(CUdeviceptr address) {
  return TRACED(cuMemFree_v2, give_back(address), address);
}
CUresult cuMemFreeAsync(CUdeviceptr address, CUstream stream) {
  // The one stream that the simulation refuses, to give a free that fails.
  const bool refused = stream == reinterpret_cast<CUstream>(0xbad);
  return TRACED(cuMemFreeAsync, refused ? CUDA_ERROR_INVALID_HANDLE : give_back(address), address,
                stream);
}

CUresult cuMemCreate(CUmemGenericAllocationHandle* handle, size_t bytes,
                     const CUmemAllocationProp* kind, unsigned long long flags) {
  return TRACED(cuMemCreate, take(handle, bytes), handle, bytes, kind, flags);
}
CUresult cuMemRelease(CUmemGenericAllocationHandle handle) {
  return TRACED(cuMemRelease, CUDA_SUCCESS, handle);
}
CUresult cuMemMap(CUdeviceptr address, size_t bytes, size_t offset,
                  CUmemGenericAllocationHandle handle, unsigned long long flags) {
  return TRACED(cuMemMap, CUDA_SUCCESS, address, bytes, offset, handle, flags);
}
CUresult cuMemUnmap(CUdeviceptr address, size_t bytes) {
  return TRACED(cuMemUnmap, CUDA_SUCCESS, address, bytes);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
