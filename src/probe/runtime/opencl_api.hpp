#pragma once

#include <CL/cl.h>
#include <CL/cl_ext.h>

#include <memory>

#include "probe/runtime/runtime_call.hpp"

namespace hiwater {

/// The OpenCL loader. Khronos's header gives the types; nothing is linked.
class OpenClApi {
  SharedLibrary library_;

 public:
  static Reading<std::shared_ptr<const OpenClApi>> open() {
    const auto library = SharedLibrary::open("libOpenCL.so.1");
    if (library) return std::make_shared<const OpenClApi>(library.value());
    return Unavailable{
        Unavailable::Cause::no_driver,
        "libOpenCL.so.1 was not found; install ocl-icd and your device's OpenCL driver"};
  }

  explicit OpenClApi(SharedLibrary library) : library_(library) {}

#define HIWATER_OPENCL_CALL(member, function) \
  RuntimeCall<decltype(function)> member {    \
    library_, { #function }                   \
  }
  HIWATER_OPENCL_CALL(platforms, clGetPlatformIDs);
  HIWATER_OPENCL_CALL(devices, clGetDeviceIDs);
  HIWATER_OPENCL_CALL(device_info, clGetDeviceInfo);
  HIWATER_OPENCL_CALL(context, clCreateContext);
  HIWATER_OPENCL_CALL(release_context, clReleaseContext);
  HIWATER_OPENCL_CALL(queue, clCreateCommandQueue);
  HIWATER_OPENCL_CALL(release_queue, clReleaseCommandQueue);
  HIWATER_OPENCL_CALL(buffer, clCreateBuffer);
  HIWATER_OPENCL_CALL(release_buffer, clReleaseMemObject);
  HIWATER_OPENCL_CALL(fill, clEnqueueFillBuffer);
  HIWATER_OPENCL_CALL(finish, clFinish);
  HIWATER_OPENCL_CALL(queue_info, clGetCommandQueueInfo);
  HIWATER_OPENCL_CALL(barrier, clEnqueueBarrierWithWaitList);
  HIWATER_OPENCL_CALL(user_event, clCreateUserEvent);
  HIWATER_OPENCL_CALL(complete_event, clSetUserEventStatus);
  HIWATER_OPENCL_CALL(retain_event, clRetainEvent);
  HIWATER_OPENCL_CALL(release_event, clReleaseEvent);
  HIWATER_OPENCL_CALL(profile, clGetEventProfilingInfo);
  HIWATER_OPENCL_CALL(on_destruction, clSetMemObjectDestructorCallback);
#undef HIWATER_OPENCL_CALL
};

/// Empty if the driver does not report the address.
inline std::string pci_address_of(const OpenClApi& api, cl_device_id device) {
  cl_device_pci_bus_info_khr pci{};
  if (api.device_info.unchecked(device, CL_DEVICE_PCI_BUS_INFO_KHR, sizeof pci, &pci, nullptr) !=
      CL_SUCCESS)
    return {};
  return fmt::format("{:04x}:{:02x}:{:02x}.{}", pci.pci_domain, pci.pci_bus, pci.pci_device,
                     pci.pci_function);
}

}  // namespace hiwater
