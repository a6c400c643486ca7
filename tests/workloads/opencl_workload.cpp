// OpenCL programs with known leaks. A comment "@name" marks the line that a test expects.

#include <CL/cl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <thread>

#include "named.hpp"

namespace {

cl_device_id device() {
  cl_platform_id platform = nullptr;
  cl_device_id found = nullptr;
  clGetPlatformIDs(1, &platform, nullptr);
  require(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &found, nullptr) == CL_SUCCESS);
  return found;
}

cl_context context() {
  static cl_device_id id = device();
  static cl_context made = clCreateContext(nullptr, 1, &id, nullptr, nullptr, nullptr);
  return made;
}

cl_command_queue queue() { return clCreateCommandQueue(context(), device(), 0, nullptr); }

[[gnu::always_inline]] inline cl_mem buffer(std::size_t bytes) {
  return clCreateBuffer(context(), CL_MEM_READ_WRITE, bytes, nullptr, nullptr);  // @buffer
}

cl_mem part_of(cl_mem whole) {
  const cl_buffer_region region{0, 4096};
  return clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, nullptr);
}

void clean() {
  cl_mem kept = buffer(3 * mib);
  cl_mem part = part_of(kept);
  clReleaseMemObject(buffer(5 * mib));  // @clean-peak
  clRetainMemObject(kept);
  clReleaseMemObject(kept);
  clReleaseMemObject(kept);
  clReleaseMemObject(part);
  clReleaseMemObject(buffer(7 * mib));
}

void plain() {
  for (int i = 0; i < 3; ++i) buffer(1000);  // @small
  buffer(4 * mib + 1);                       // @plain
}

void surplus_retain() {
  cl_mem block = buffer(2 * mib);  // @retain
  clRetainMemObject(block);
  clReleaseMemObject(block);
}

void sub_buffer() {
  cl_mem whole = buffer(8 * mib);  // @parent
  part_of(whole);
  clReleaseMemObject(whole);
}

void image() {
  const cl_image_format format{CL_RGBA, CL_FLOAT};
  const cl_image_desc shape{CL_MEM_OBJECT_IMAGE2D, 256, 128};
  clCreateImage(context(), CL_MEM_READ_WRITE, &format, &shape, nullptr, nullptr);  // @image
}

void svm() {
  clSVMFree(context(), clSVMAlloc(context(), CL_MEM_READ_WRITE, 9 * mib, 0));
  void* queued = clSVMAlloc(context(), CL_MEM_READ_WRITE, mib, 0);
  cl_command_queue line = queue();
  require(clEnqueueSVMFree(line, 1, &queued, nullptr, nullptr, 0, nullptr, nullptr) == CL_SUCCESS);
  clFinish(line);
  clSVMAlloc(context(), CL_MEM_READ_WRITE, 6 * mib, 0);  // @svm
}

void failed() {
  cl_int status = 0;
  require(!clCreateBuffer(context(), CL_MEM_READ_WRITE, std::size_t{1} << 50U, nullptr, &status));
  require(status == CL_INVALID_BUFFER_SIZE);
  buffer(512);  // @after-failure
}

void queued_at_exit() {
  cl_mem block = buffer(mib);
  cl_event never = clCreateUserEvent(context(), nullptr);
  const cl_int pattern = 0;
  clEnqueueFillBuffer(queue(), block, &pattern, sizeof pattern, 0, mib, 1, &never, nullptr);
  clReleaseMemObject(block);
}

void children_in_turn() {
  for (int i = 0; i < 3; ++i) {
    if (::fork() == 0) {
      buffer(10 * mib);  // @child
      ::_exit(0);
    }
    ::wait(nullptr);
  }
}

void parent_and_child_together() {
  cl_mem block = buffer(20 * mib);
  if (::fork() == 0) ::execl("/proc/self/exe", "child", "clean", nullptr);
  ::wait(nullptr);
  clReleaseMemObject(block);
}

void exec_after_leaking() {
  buffer(20 * mib);  // @before-exec
  ::execl("/proc/self/exe", "next", "clean", nullptr);
}

void threads() {
  context();
  std::array<std::jthread, 8> workers;
  for (std::jthread& worker : workers) {
    worker = std::jthread([] {
      for (int i = 0; i < 2000; ++i) clReleaseMemObject(buffer(4096));
      buffer(mib);  // @thread
    });
  }
}

void killed() {
  buffer(12 * mib);  // @killed
  std::raise(SIGKILL);
}

void closed_descriptors() {
  context();
  ::close_range(3, ~0U, 0);
  buffer(mib);  // @closed
}

void survivor() {
  std::array<int, 2> ready{};
  require(::pipe(ready.data()) == 0);
  if (::fork() == 0) {
    buffer(mib);
    ::close_range(0, ~0U, 0);
    ::sleep(60);
    ::_exit(0);
  }
  ::close(ready[1]);
  require(::read(ready[0], ready.data(), 1) == 0);
}

/// Thousands of distinct stacks.
[[gnu::noinline]] void branch(int depth) {
  if (depth == 0) return void(clReleaseMemObject(buffer(64)));
  branch(depth - 1);
  branch(depth - 1);
}

}  // namespace

int main(int argc, char** argv) {
  return run_named(argc, argv,
                   {{"clean", clean},
                    {"plain", plain},
                    {"retain", surplus_retain},
                    {"sub-buffer", sub_buffer},
                    {"image", image},
                    {"svm", svm},
                    {"failed", failed},
                    {"queued", queued_at_exit},
                    {"children", children_in_turn},
                    {"together", parent_and_child_together},
                    {"exec", exec_after_leaking},
                    {"threads", threads},
                    {"killed", killed},
                    {"closed", closed_descriptors},
                    {"survivor", survivor},
                    {"branches", [] { branch(11); }}});
}
