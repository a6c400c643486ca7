// Finds OpenCL as plug-in hosts do, where a preload would see nothing, and unloads it again.

#include <CL/cl.h>
#include <dlfcn.h>

#define CALL(function) reinterpret_cast<decltype(&function)>(::dlsym(loader, #function))

int main() {
  void* loader = ::dlopen("libOpenCL.so.1", RTLD_NOW | RTLD_LOCAL);
  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  CALL(clGetPlatformIDs)(1, &platform, nullptr);
  CALL(clGetDeviceIDs)(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr);
  cl_context context = CALL(clCreateContext)(nullptr, 1, &device, nullptr, nullptr, nullptr);
  CALL(clCreateBuffer)(context, CL_MEM_READ_WRITE, 777'000, nullptr, nullptr);  // @dlopen
  return ::dlclose(loader);
}
