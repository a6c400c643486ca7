// Brings HIP in privately, as a Python extension does.

#include <hip/hip_runtime_api.h>

extern "C" bool leak_in_plugin() {
  void* block = nullptr;
  return hipMalloc(&block, 4096) == hipSuccess && block;  // @plugin
}
