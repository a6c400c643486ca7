#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif
#include <CL/cl.h>

#include <array>
#include <hiwater/bench.hpp>
#include <stdexcept>

constexpr const char* source = R"(
  kernel void scale(global float* x) { x[get_global_id(0)] = 0.5f * x[get_global_id(0)] + 1; }
)";

/// A fixture: none of this is timed.
struct Scaler {
  explicit Scaler(hiwater::State& state) : count(state.param<std::size_t>("n")) {
    cl_platform_id platform = nullptr;
    std::array<cl_device_id, 16> devices{};
    clGetPlatformIDs(1, &platform, nullptr);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, devices.size(), devices.data(), nullptr);
    cl_device_id device = devices.at(state.device());
    if (!device) state.skip("there is no such OpenCL device");

    context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
    queue = clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, nullptr);
    const char* text = source;
    program = clCreateProgramWithSource(context, 1, &text, nullptr, nullptr);
    clBuildProgram(program, 1, &device, "", nullptr, nullptr);
    kernel = clCreateKernel(program, "scale", nullptr);
    data = clCreateBuffer(context, CL_MEM_READ_WRITE, count * sizeof(float), nullptr, nullptr);
    if (clSetKernelArg(kernel, 0, sizeof(cl_mem), &data) != CL_SUCCESS)
      throw std::runtime_error("OpenCL set-up failed");
  }
  ~Scaler() {
    clReleaseMemObject(data);
    clReleaseKernel(kernel);
    clReleaseProgram(program);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
  }

  std::size_t count;
  cl_context context;
  cl_command_queue queue;
  cl_program program;
  cl_kernel kernel;
  cl_mem data;
};

void scale(hiwater::State& state, Scaler& s) {
  state.bytes(static_cast<double>(2 * s.count * sizeof(float)));
  state.run(hiwater::opencl_queue(s.queue), [&] {
    const cl_int status = clEnqueueNDRangeKernel(s.queue, s.kernel, 1, nullptr, &s.count, nullptr,
                                                 0, nullptr, nullptr);
    if (status != CL_SUCCESS) throw std::runtime_error("the launch failed");
  });
}
HIWATER_BENCH_WITH(Scaler, scale).axis("n", {1 << 20, 1 << 23}).hot().cold();
