// `allocation_loop CALLS` creates and releases OpenCL buffers, 1,000 live at a time, from 16 stacks
// that are about 20 frames deep. It prints the seconds a pair, its peak KiB, and the trace's size.

#include <CL/cl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>

namespace {

[[gnu::noinline]] void allocate(cl_context context, cl_mem& slot, long depth) {
  if (depth > 0) {
    allocate(context, slot, depth - 1);
  } else {
    slot = clCreateBuffer(context, CL_MEM_READ_WRITE, 256, nullptr, nullptr);
  }
  asm volatile("");  // No tail call.
}

long trace_bytes() {
  const char* layers = std::getenv("OPENCL_LAYERS");
  const std::string library = layers ? layers : "";
  struct stat file {};
  return ::stat((library.substr(0, library.rfind('/')) + "/trace").c_str(), &file) == 0
             ? file.st_size
             : 0;
}

}  // namespace

int main(int argc, char** argv) {
  const long calls = argc > 1 ? std::strtol(argv[1], nullptr, 10) : 1;
  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  clGetPlatformIDs(1, &platform, nullptr);
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr);
  cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);

  std::array<cl_mem, 1000> live{};
  const auto began = std::chrono::steady_clock::now();
  for (long call = 0; call < calls; ++call) {
    cl_mem& slot = live[call % live.size()];
    if (slot) clReleaseMemObject(slot);
    allocate(context, slot, 8 + call % 16);
  }
  const std::chrono::duration<double> took = std::chrono::steady_clock::now() - began;
  for (cl_mem buffer : live) clReleaseMemObject(buffer);

  rusage usage{};
  ::getrusage(RUSAGE_SELF, &usage);
  std::printf("%g %ld %ld\n", took.count() / static_cast<double>(calls), usage.ru_maxrss,
              trace_bytes());
}
