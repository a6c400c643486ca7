// Real kernels, each of which also reports what its own event says.

#include <CL/cl.h>

#include <algorithm>
#include <hiwater/bench.hpp>
#include <stdexcept>
#include <thread>
#include <vector>

using hiwater::State;

class Spinner {
 public:
  explicit Spinner(State& state) {
    cl_platform_id platform = nullptr;
    clGetPlatformIDs(1, &platform, nullptr);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device_, nullptr);
    context_ = clCreateContext(nullptr, 1, &device_, nullptr, nullptr, nullptr);
    queue = new_queue(CL_QUEUE_PROFILING_ENABLE);
    const char* source =
        "kernel void spin(global uint* x, int n) { uint v = *x; while (n--) v = v * v + 1; *x = v; "
        "}";
    cl_program program = clCreateProgramWithSource(context_, 1, &source, nullptr, nullptr);
    clBuildProgram(program, 1, &device_, "", nullptr, nullptr);
    kernel_ = clCreateKernel(program, "spin", nullptr);
    cl_mem cell = clCreateBuffer(context_, CL_MEM_READ_WRITE, 4, nullptr, nullptr);
    const int steps = state.param<int>("steps");
    clSetKernelArg(kernel_, 0, sizeof(cl_mem), &cell);
    clSetKernelArg(kernel_, 1, sizeof steps, &steps);
  }

  cl_command_queue new_queue(cl_command_queue_properties properties) {
    return clCreateCommandQueue(context_, device_, properties, nullptr);
  }

  void launch() {
    const std::size_t one = 1;
    clEnqueueNDRangeKernel(queue, kernel_, 1, nullptr, &one, nullptr, 0, nullptr,
                           &events_.emplace_back());
  }

  void launch_with_no_dimensions() {
    const std::size_t one = 1;
    clEnqueueNDRangeKernel(queue, kernel_, 0, nullptr, &one, nullptr, 0, nullptr, nullptr);
  }

  /// The median of the launches that give `gpu_time`: every other one after the first.
  double own_profile_seconds() {
    std::vector<double> times;
    for (std::size_t i = 1; i + 1 < events_.size(); i += 2) {
      cl_ulong start = 0;
      cl_ulong end = 0;
      clGetEventProfilingInfo(events_[i], CL_PROFILING_COMMAND_START, sizeof start, &start,
                              nullptr);
      clGetEventProfilingInfo(events_[i], CL_PROFILING_COMMAND_END, sizeof end, &end, nullptr);
      times.push_back(static_cast<double>(end - start) * 1e-9);
    }
    std::sort(times.begin(), times.end());
    return times[times.size() / 2];
  }

  cl_command_queue queue;

 private:
  cl_device_id device_ = nullptr;
  cl_context context_;
  cl_kernel kernel_;
  std::vector<cl_event> events_;
};

void spin(State& state, Spinner& s) {
  state.run(hiwater::opencl_queue(s.queue), [&] { s.launch(); });
  state.metric("own_profile", s.own_profile_seconds(), "seconds");
}
HIWATER_BENCH_WITH(Spinner, spin).axis("steps", {20'000'000, 80'000'000}).warmup(1).iterations(13);

void dawdles(State& state, Spinner& s) {
  state.run(hiwater::opencl_queue(s.queue), [&] {
    s.launch();
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    s.launch();
  });
}
HIWATER_BENCH_WITH(Spinner, dawdles).axis("steps", {1000}).warmup(1).iterations(5);

void synchronises(State& state, Spinner& s) {
  state.run(hiwater::opencl_queue(s.queue), [&] { s.launch(), clFinish(s.queue); });
}
HIWATER_BENCH_WITH(Spinner, synchronises).axis("steps", {1000}).time_limit(0.5);

void throws_while_held(State& state, Spinner& s) {
  int calls = 0;
  state.run(hiwater::opencl_queue(s.queue), [&] {
    if (++calls == 3) throw std::runtime_error("third call");
  });
}
HIWATER_BENCH_WITH(Spinner, throws_while_held).axis("steps", {1});

void unprofiled(State& state, Spinner& s) {
  s.queue = s.new_queue(0);
  state.run(hiwater::opencl_queue(s.queue), [&] { s.launch(); });
}
HIWATER_BENCH_WITH(Spinner, unprofiled).axis("steps", {1000}).warmup(1).iterations(3).hot().cold();

void paired(State& state, Spinner& s) {
  state.run(hiwater::opencl_queue(s.queue), [&] { s.launch(); });
}
HIWATER_BENCH_WITH(Spinner, paired)
    .axis("steps", {500'000, 5'000'000})
    .baseline("steps", 500'000)
    .warmup(2)
    .iterations(60);

void launches_nothing(State& state, Spinner& s) {
  state.run(hiwater::opencl_queue(s.queue), [&] { s.launch_with_no_dimensions(); });
}
HIWATER_BENCH_WITH(Spinner, launches_nothing)
    .axis("steps", {1})
    .hot()
    .cold()
    .warmup(1)
    .iterations(5);
