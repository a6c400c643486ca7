// The OpenCL tracer as a loader layer, which sees every call, however its function was looked up.

#include <dlfcn.h>

#include <algorithm>
#include <atomic>
#include <cstring>

#include "inject/gpu/opencl_calls.hpp"

namespace hiwater::inject {
namespace {

cl_icd_dispatch next_layer;
cl_icd_dispatch this_layer;

std::atomic<const void*> loader_base;

}  // namespace

const void* layered_loader() { return loader_base; }

trace::Device numbered_device(cl_device_id device) {
  static std::array<std::atomic<cl_device_id>, 64> known;
  std::uint8_t index = 0;
  for (; device && index + 1U < known.size(); ++index) {
    cl_device_id existing = nullptr;
    if (known[index].compare_exchange_strong(existing, device) || existing == device) break;
  }
  return {true, index};
}

HIWATER_EXPORT cl_int CL_API_CALL clGetLayerInfo(cl_layer_info param_name, size_t param_value_size,
                                                 void* param_value, size_t* param_value_size_ret) {
  const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
  if (param_name != CL_LAYER_API_VERSION) return CL_INVALID_VALUE;
  if (param_value && param_value_size < sizeof version) return CL_INVALID_VALUE;
  if (param_value) std::memcpy(param_value, &version, sizeof version);
  if (param_value_size_ret) *param_value_size_ret = sizeof version;
  return CL_SUCCESS;
}

HIWATER_EXPORT cl_int CL_API_CALL clInitLayer(cl_uint num_entries,
                                              const cl_icd_dispatch* target_dispatch,
                                              cl_uint* num_entries_ret,
                                              const cl_icd_dispatch** layer_dispatch_ret) {
  // Some Python wheels bring a second loader, and chaining to its table would make our calls
  // recurse. So the first loader's table is kept, which reaches the same drivers.
  const std::size_t entries = std::min<std::size_t>(num_entries, sizeof next_layer / sizeof(void*));
  if (!next_layer.clCreateBuffer)
    std::memcpy(&next_layer, target_dispatch, entries * sizeof(void*));
  this_layer = OpenClCalls<next_layer>::table();
  if (Dl_info caller{}; ::dladdr(__builtin_return_address(0), &caller) != 0)
    loader_base = caller.dli_fbase;
  *num_entries_ret = static_cast<cl_uint>(entries);
  *layer_dispatch_ret = &this_layer;
  mark_attached(trace::Api::opencl);
  return CL_SUCCESS;
}

}  // namespace hiwater::inject
