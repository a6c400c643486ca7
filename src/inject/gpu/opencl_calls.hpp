#pragma once

#include <CL/cl_layer.h>

#include <cstdint>

#include "inject/gpu/recorder.hpp"

namespace hiwater::inject {

/// The base address of the OpenCL loader that has loaded our layer, or null.
const void* layered_loader();

/// Devices are numbered in the order in which the process first allocates on them.
trace::Device numbered_device(cl_device_id device);

/// Wrappers that record OpenCL's memory calls, and forward them to the dispatch table `Next`.
template <const cl_icd_dispatch& Next>
class OpenClCalls {
 public:
  /// A copy of `Next`, with the memory calls replaced by the wrappers.
  static cl_icd_dispatch table() {
    using Calls = cl_icd_dispatch;
    Calls calls = Next;
    calls.clCreateBuffer = create_buffer;
    wrap_creators<&Calls::clCreateBufferWithProperties, &Calls::clCreateSubBuffer,
                  &Calls::clCreateImage, &Calls::clCreateImageWithProperties,
                  &Calls::clCreateImage2D, &Calls::clCreateImage3D, &Calls::clCreatePipe>(calls);
    calls.clRetainMemObject = retain;
    calls.clReleaseMemObject = release;
    calls.clSVMAlloc = svm_allocate;
    calls.clSVMFree = svm_free;
    calls.clEnqueueSVMFree = enqueue_svm_free;
    return calls;
  }

 private:
  static std::uint64_t object_key(cl_mem object) {
    return key_of(HandleKind::opencl_object, object);
  }

  /// The driver frees a released object only after its last sub-buffer and queued kernel.
  static void CL_CALLBACK on_destruction(cl_mem object, void*) {
    record_destruction(object_key(object));
  }

  /// Memory belongs to a context, and is attributed to the context's first device.
  static trace::Device device_of(cl_context context) {
    std::array<cl_device_id, 64> devices{};
    Next.clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof devices, devices.data(), nullptr);
    return numbered_device(devices[0]);
  }

  static void record_object(cl_context context, cl_mem object) {
    cl_mem base = nullptr;
    std::size_t bytes = 0;
    Next.clGetMemObjectInfo(object, CL_MEM_ASSOCIATED_MEMOBJECT, sizeof(cl_mem), &base, nullptr);
    if (base) return record_view(object_key(object), object_key(base), 0);
    if (Next.clGetMemObjectInfo(object, CL_MEM_SIZE, sizeof bytes, &bytes, nullptr) != CL_SUCCESS) {
      return report_error("the OpenCL driver did not tell an object's size");
    }
    const bool has_callback =
        Next.clSetMemObjectDestructorCallback(object, on_destruction, nullptr) == CL_SUCCESS;
    record_allocation(trace::Api::opencl, {.key = object_key(object),
                                           .bytes = bytes,
                                           .awaits_destructor = has_callback,
                                           .device = device_of(context)});
  }

  static cl_context context_of(cl_context context) { return context; }
  static cl_context context_of(cl_mem /*of a sub-buffer*/) { return nullptr; }

  template <auto Function, class Owner, class... Arguments>
  static cl_mem CL_API_CALL create(Owner owner, Arguments... arguments) {
    cl_mem object = (Next.*Function)(owner, arguments...);
    if (object) record_object(context_of(owner), object);
    return object;
  }

  static cl_mem CL_API_CALL create_buffer(cl_context context, cl_mem_flags flags, std::size_t bytes,
                                          void* host, cl_int* wanted_status) {
    cl_int status = CL_SUCCESS;
    cl_mem object = create<&cl_icd_dispatch::clCreateBuffer>(context, flags, bytes, host, &status);
    const bool is_too_large = status == CL_INVALID_BUFFER_SIZE && bytes > 0;
    if (is_too_large || status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_RESOURCES)
      record_failure({clamped_size(bytes), device_of(context), trace::Pool::none, is_too_large});
    if (wanted_status) *wanted_status = status;
    return object;
  }

  template <auto... Functions>
  static void wrap_creators(cl_icd_dispatch& calls) {
    ((calls.*Functions = create<Functions>), ...);
  }

  static cl_int CL_API_CALL retain(cl_mem object) {
    const cl_int status = Next.clRetainMemObject(object);
    if (status == CL_SUCCESS) record_retain(object_key(object));
    return status;
  }

  static cl_int CL_API_CALL release(cl_mem object) {
    record_release(object_key(object));
    return Next.clReleaseMemObject(object);
  }

  static void* CL_API_CALL svm_allocate(cl_context context, cl_svm_mem_flags flags,
                                        std::size_t bytes, cl_uint alignment) {
    void* pointer = Next.clSVMAlloc(context, flags, bytes, alignment);
    if (pointer)
      record_allocation(trace::Api::opencl, {.key = key_of(HandleKind::pointer, pointer),
                                             .bytes = bytes,
                                             .device = device_of(context)});
    return pointer;
  }

  static void CL_API_CALL svm_free(cl_context context, void* pointer) {
    record_release(key_of(HandleKind::pointer, pointer));
    Next.clSVMFree(context, pointer);
  }

  using SvmFreer = void(CL_CALLBACK*)(cl_command_queue, cl_uint, void**, void*);

  static cl_int CL_API_CALL enqueue_svm_free(cl_command_queue queue, cl_uint count, void** pointers,
                                             SvmFreer freer, void* data, cl_uint waits,
                                             const cl_event* events, cl_event* event) {
    // If the program passes its own free callback, that callback calls clSVMFree.
    for (cl_uint i = 0; queue && pointers && !freer && i < count; ++i) {
      record_release(key_of(HandleKind::pointer, pointers[i]));
    }
    const cl_int status =
        Next.clEnqueueSVMFree(queue, count, pointers, freer, data, waits, events, event);
    if (status != CL_SUCCESS && queue && pointers && !freer) {
      report_error("clEnqueueSVMFree failed, so its blocks are no longer followed");
    }
    return status;
  }
};

}  // namespace hiwater::inject
