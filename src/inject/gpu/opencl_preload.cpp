// The OpenCL tracer as a preload, for loaders without layers, such as the CUDA toolkit's and the
// one in pyopencl's wheel. If the loader uses our layer, these hooks only forward their calls.

#include <atomic>

#include "inject/gpu/opencl_calls.hpp"
#include "inject/gpu/real_function.hpp"

namespace hiwater::inject {
namespace {

cl_icd_dispatch loader_calls;
cl_icd_dispatch traced_opencl_calls;
std::atomic<const cl_icd_dispatch*> chosen_calls;

/// Two threads may run this at once, which is harmless, since they write the same values.
const cl_icd_dispatch& choose_calls() {
#define FIND(name)    \
  loader_calls.name = \
      reinterpret_cast<decltype(loader_calls.name)>(real_function(#name, "libOpenCL"))
  FIND(clCreateBuffer), FIND(clCreateBufferWithProperties), FIND(clCreateSubBuffer);
  FIND(clCreateImage), FIND(clCreateImageWithProperties), FIND(clCreateImage2D),
      FIND(clCreateImage3D);
  FIND(clCreatePipe), FIND(clRetainMemObject), FIND(clReleaseMemObject), FIND(clGetMemObjectInfo);
  FIND(clSetMemObjectDestructorCallback), FIND(clSVMAlloc), FIND(clSVMFree), FIND(clEnqueueSVMFree);
  FIND(clGetContextInfo);
#undef FIND
  traced_opencl_calls = OpenClCalls<loader_calls>::table();
  Dl_info symbol{};
  ::dladdr(reinterpret_cast<void*>(loader_calls.clCreateBuffer), &symbol);
  const bool layered = symbol.dli_fbase == layered_loader();
  if (!layered) mark_attached(trace::Api::opencl);
  chosen_calls = layered ? &loader_calls : &traced_opencl_calls;
  return *chosen_calls;
}

const cl_icd_dispatch& opencl_calls() {
  const cl_icd_dispatch* known = chosen_calls.load(std::memory_order_acquire);
  return known ? *known : choose_calls();
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
HIWATER_EXPORT cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size,
                                     void* host, cl_int* status) {
  return opencl_calls().clCreateBuffer(context, flags, size, host, status);
}

HIWATER_EXPORT cl_mem clCreateBufferWithProperties(cl_context context,
                                                   const cl_mem_properties* properties,
                                                   cl_mem_flags flags, size_t size, void* host,
                                                   cl_int* status) {
  return opencl_calls().clCreateBufferWithProperties(context, properties, flags, size, host,
                                                     status);
}

HIWATER_EXPORT cl_mem clCreateSubBuffer(cl_mem buffer, cl_mem_flags flags,
                                        cl_buffer_create_type type, const void* region,
                                        cl_int* status) {
  return opencl_calls().clCreateSubBuffer(buffer, flags, type, region, status);
}

HIWATER_EXPORT cl_mem clCreateImage(cl_context context, cl_mem_flags flags,
                                    const cl_image_format* format, const cl_image_desc* shape,
                                    void* host, cl_int* status) {
  return opencl_calls().clCreateImage(context, flags, format, shape, host, status);
}

HIWATER_EXPORT cl_mem clCreateImageWithProperties(cl_context context,
                                                  const cl_mem_properties* properties,
                                                  cl_mem_flags flags, const cl_image_format* format,
                                                  const cl_image_desc* shape, void* host,
                                                  cl_int* status) {
  return opencl_calls().clCreateImageWithProperties(context, properties, flags, format, shape, host,
                                                    status);
}

HIWATER_EXPORT cl_mem clCreateImage2D(cl_context context, cl_mem_flags flags,
                                      const cl_image_format* format, size_t width, size_t height,
                                      size_t pitch, void* host, cl_int* status) {
  return opencl_calls().clCreateImage2D(context, flags, format, width, height, pitch, host, status);
}

HIWATER_EXPORT cl_mem clCreateImage3D(cl_context context, cl_mem_flags flags,
                                      const cl_image_format* format, size_t width, size_t height,
                                      size_t depth, size_t row_pitch, size_t slice_pitch,
                                      void* host, cl_int* status) {
  return opencl_calls().clCreateImage3D(context, flags, format, width, height, depth, row_pitch,
                                        slice_pitch, host, status);
}

HIWATER_EXPORT cl_mem clCreatePipe(cl_context context, cl_mem_flags flags, cl_uint packet_size,
                                   cl_uint packets, const cl_pipe_properties* properties,
                                   cl_int* status) {
  return opencl_calls().clCreatePipe(context, flags, packet_size, packets, properties, status);
}

HIWATER_EXPORT cl_int clRetainMemObject(cl_mem object) {
  return opencl_calls().clRetainMemObject(object);
}

HIWATER_EXPORT cl_int clReleaseMemObject(cl_mem object) {
  return opencl_calls().clReleaseMemObject(object);
}

HIWATER_EXPORT void* clSVMAlloc(cl_context context, cl_svm_mem_flags flags, size_t size,
                                cl_uint alignment) {
  return opencl_calls().clSVMAlloc(context, flags, size, alignment);
}

HIWATER_EXPORT void clSVMFree(cl_context context, void* pointer) {
  opencl_calls().clSVMFree(context, pointer);
}

HIWATER_EXPORT cl_int clEnqueueSVMFree(cl_command_queue queue, cl_uint count, void** pointers,
                                       void (*freer)(cl_command_queue, cl_uint, void**, void*),
                                       void* data, cl_uint waits, const cl_event* events,
                                       cl_event* event) {
  return opencl_calls().clEnqueueSVMFree(queue, count, pointers, freer, data, waits, events, event);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

}  // namespace hiwater::inject
